package walg

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

func (s *scene) configuration(file, stanza string) (*repository.Configured, error) {
	return Configuration(file, stanza, func(name string) string { return s.variables[name] })
}

func TestConfigurationOfEachStore(t *testing.T) {
	for text, want := range map[string]repository.Configured{
		"\ufeff{\r\n\t\"WALG_S3_PREFIX\": \"s3:\\/\\/b/p\", \"AWS_ENDPOINT\": \"s3.invalid\", \"AWS_S3_FORCE_PATH_STYLE\": true, \"AWS_REGION\": null,\r\n" +
			`"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "WALG_S3_SSE_C": "abc", "WALG_S3_CA_CERT_FILE": "/ca"}`: {
			Location: "s3://b/p",
			Settings: blob.Settings{Endpoint: "https://s3.invalid", CAFile: "/ca", S3: blob.S3Settings{AccessKey: "id", SecretKey: "key", PathStyle: true, CustomerKey: "YWJj"}},
		},
		"wale_gs_prefix: gs://b/p\nGOOGLE_APPLICATION_CREDENTIALS: /key": {Location: "gs://b/p", Settings: blob.Settings{GCS: blob.GCSSettings{KeyFile: "/key"}}},
		"WALG_AZ_PREFIX: azure://c/p\nAZURE_STORAGE_ACCOUNT: a\nAZURE_STORAGE_ACCESS_KEY: k\nAZURE_ENDPOINT_SUFFIX: invalid": {
			Location: "azure://c/p", Settings: blob.Settings{Endpoint: "https://a.blob.invalid", Azure: blob.AzureSettings{Account: "a", Key: "k"}},
		},
		"WALG_SSH_PREFIX: ssh://host.invalid/p\nSSH_PORT: 2222\nSSH_USERNAME: u\nSSH_PASSWORD: 007": {
			Location: "sftp://u@host.invalid:2222/p", Settings: blob.Settings{SFTP: blob.SFTPSettings{Password: "007"}},
		},
		"WALG_FILE_PREFIX: /p":  {Location: "/p"},
		"WALG_LIBSODIUM_KEY: k": {},
	} {
		s := newScene(t)
		s.write("config", []byte(text))
		got, err := s.configuration(s.dir+"/config", "")
		if err != nil || got.Location != want.Location || !reflect.DeepEqual(got.Settings, want.Settings) {
			t.Errorf("%q gives %+v (%v)", text, got, err)
		}
	}
}

func TestWhereConfigurationIsFound(t *testing.T) {
	s := newScene(t)
	expect := func(file, stanza, want string) {
		t.Helper()
		got := must(s.configuration(file, stanza))
		if (got == nil) != (want == "") || got != nil && got.Location+got.Variables[sodiumKey] != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	s.variables["HOME"] = s.dir
	expect("", "", "")
	s.write(".walg.yaml", []byte("WALG_FILE_PREFIX: /home\nWALG_LIBSODIUM_KEY: +key"))
	expect("", "WAL-G", "/home+key")
	expect("", "shop", "")
	s.write("named.json", []byte(`{"WALG_FILE_PREFIX": "/named"}`))
	s.variables["WALG_CONFIG_PATH"] = s.dir + "/named.json"
	expect("", "", "/named")
	s.variables["WALG_FILE_PREFIX"] = "/variable"
	expect("", "", "/variable")
	s.write("other.conf", []byte("[global]\nrepo1-path=/p\n"))
	expect(s.dir+"/other.conf", "", "")

	delete(s.variables, "WALG_FILE_PREFIX")
	for text, words := range map[string]string{`{"WALG_LIBSODIUM_KEY": *sesame`: "neither JSON nor YAML", "WALG_SWIFT_PREFIX: swift://c": "Swift"} {
		s.write("named.json", []byte(text))
		_, err := s.configuration("", "")
		expectError(t, err, words)
		if err != nil && strings.Contains(err.Error(), "sesame") {
			t.Errorf("the key is in %q", err)
		}
	}
}
