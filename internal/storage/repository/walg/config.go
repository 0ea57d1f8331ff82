package walg

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Configuration is a repository.Configuration. WAL-G has no stanzas, so its usual places count only for none, or for "wal-g".
// As for WAL-G, a variable overrides the file.
func Configuration(file, stanza string, getenv func(name string) string) (*repository.Configured, error) {
	if file == "" && stanza != "" && !isOwnStanza(stanza) {
		return nil, nil
	}
	variables, err := readConfig(cmp.Or(file, getenv("WALG_CONFIG_PATH"), usualConfig(getenv("HOME"))))
	if err != nil || file != "" && variables == nil {
		return nil, err
	}
	s := settings(func(name string) string { return strings.TrimSpace(cmp.Or(getenv(name), variables[name])) })
	configured := &repository.Configured{Variables: variables}
	if err := s.locate(configured); err != nil {
		return nil, err
	}
	// A file may have only the keys, for a place that is given beside it.
	if file == "" && configured.Location == "" {
		return nil, nil
	}
	return configured, nil
}

// usualConfig returns "" if there is none.
func usualConfig(home string) string {
	for _, name := range []string{".walg.json", ".walg.yaml", ".walg.yml"} {
		_, err := os.Stat(filepath.Join(home, name))
		if home != "" && !errors.Is(err, fs.ErrNotExist) {
			return filepath.Join(home, name)
		}
	}
	return ""
}

// readConfig returns nil for a file that is not WAL-G's.
func readConfig(file string) (map[string]string, error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, sqlstate.From(source.FileError(file, err)).WithHint("Give a configuration file that you may read with " + optionname.RepoConfig + ", or the repository with " + optionname.Source + ".")
	}
	upper := bytes.ToUpper(text)
	if !bytes.Contains(upper, []byte("WALG_")) && !bytes.Contains(upper, []byte("WALE_")) && !strings.Contains(filepath.Base(file), "walg") {
		return nil, nil
	}
	values, err := decodeConfig(bytes.TrimPrefix(text, []byte("\ufeff")))
	// The parser's own message may quote a secret.
	if err != nil {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "WAL-G's configuration %q is neither JSON nor YAML", file).
			WithHint("Correct it, or set the same names as variables.")
	}
	variables := map[string]string{}
	for name, value := range values {
		variables[strings.ToUpper(name)] = string(value)
	}
	return variables, nil
}

func decodeConfig(text []byte) (values map[string]scalar, err error) {
	if json.Valid(text) {
		err = json.Unmarshal(text, &values)
	} else {
		err = yaml.Unmarshal(text, &values)
	}
	return values, err
}

// scalar is a string, a number or a Boolean, as it is written.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(s)) != nil {
		*s = scalar(text)
	}
	return nil
}

func (s *scalar) UnmarshalYAML(node *yaml.Node) error {
	*s = scalar(node.Value)
	return nil
}

// settings returns one by its name.
type settings func(name string) string

func (s settings) prefix(store string) string {
	return cmp.Or(s("WALG_"+store+"_PREFIX"), s("WALE_"+store+"_PREFIX"))
}

// locate takes the first kind of store that has a prefix, in WAL-G's order.
func (s settings) locate(c *repository.Configured) error {
	switch {
	case s.prefix("S3") != "":
		c.Location, c.Settings = s.prefix("S3"), s.s3()
	case s.prefix("FILE") != "":
		c.Location = s.prefix("FILE")
	case s.prefix("GS") != "" && s("GCS_ENCRYPTION_KEY") != "":
		return sqlstate.Unsupported("reading GCS with a customer-supplied key (GCS_ENCRYPTION_KEY)").WithHint(restoreHint)
	case s.prefix("GS") != "":
		c.Location, c.Settings.GCS.KeyFile = s.prefix("GS"), s("GOOGLE_APPLICATION_CREDENTIALS")
	case s.prefix("AZ") != "":
		c.Location, c.Settings = s.prefix("AZ"), s.azure()
	case s.prefix("SSH") != "":
		c.Location = s.sftpURL()
		c.Settings.SFTP = blob.SFTPSettings{Password: s("SSH_PASSWORD"), KeyFile: s("SSH_PRIVATE_KEY_PATH")}
	case s.prefix("SWIFT") != "" || s.prefix("OSS") != "":
		return sqlstate.Unsupported("reading Swift or Alibaba's OSS by its own protocol").
			WithHint("Give its S3 interface with " + optionname.Source + " s3://BUCKET/PATH and AWS_ENDPOINT_URL.")
	}
	return nil
}

func (s settings) s3() blob.Settings {
	pathStyle, _ := strconv.ParseBool(s("AWS_S3_FORCE_PATH_STYLE")) // Anything else is the default, false.
	endpoint := s("AWS_ENDPOINT")
	if endpoint != "" && !blob.IsURL(endpoint) {
		endpoint = "https://" + endpoint
	}
	return blob.Settings{Endpoint: endpoint, CAFile: s("WALG_S3_CA_CERT_FILE"), S3: blob.S3Settings{
		Region:      cmp.Or(s("AWS_REGION"), s("AWS_DEFAULT_REGION")),
		Profile:     s("AWS_PROFILE"),
		AccessKey:   cmp.Or(s("AWS_ACCESS_KEY_ID"), s("AWS_ACCESS_KEY")),
		SecretKey:   cmp.Or(s("AWS_SECRET_ACCESS_KEY"), s("AWS_SECRET_KEY")),
		Token:       s("AWS_SESSION_TOKEN"),
		PathStyle:   pathStyle,
		HostStyle:   !pathStyle && endpoint != "",
		CustomerKey: base64.StdEncoding.EncodeToString([]byte(s("WALG_S3_SSE_C"))),
	}}
}

func (s settings) azure() blob.Settings {
	azure := blob.Settings{Azure: blob.AzureSettings{
		Account: s("AZURE_STORAGE_ACCOUNT"),
		Key:     cmp.Or(s("AZURE_STORAGE_ACCESS_KEY"), s("AZURE_STORAGE_KEY")),
		SAS:     s("AZURE_STORAGE_SAS_TOKEN"),
	}}
	clouds := map[string]string{"AzureUSGovernmentCloud": "core.usgovcloudapi.net", "AzureChinaCloud": "core.chinacloudapi.cn"}
	suffix := cmp.Or(s("AZURE_ENDPOINT_SUFFIX"), clouds[s("AZURE_ENVIRONMENT_NAME")])
	if suffix != "" {
		azure.Endpoint = "https://" + azure.Azure.Account + ".blob." + suffix
	}
	return azure
}

func (s settings) sftpURL() string {
	host, folder, _ := strings.Cut(strings.TrimPrefix(s.prefix("SSH"), "ssh://"), "/")
	if s("SSH_PORT") != "" {
		host += ":" + s("SSH_PORT")
	}
	if s("SSH_USERNAME") != "" {
		host = s("SSH_USERNAME") + "@" + host
	}
	return "sftp://" + host + "/" + folder
}
