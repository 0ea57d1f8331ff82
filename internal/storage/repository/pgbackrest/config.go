package pgbackrest

import (
	"cmp"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const defaultRepositoryPath = "/var/lib/pgbackrest"

// Configuration is a repository.Configuration. Of several repositories it takes the first, or the one that PGBACKREST_REPO numbers.
func Configuration(file, stanza string, getenv func(string) string) (*repository.Configured, error) {
	files, err := configFiles(file, getenv)
	if err != nil {
		return nil, err
	}
	all, err := readSections(files)
	if err != nil || all == nil && file != "" {
		return nil, err
	}
	named, stanzas := getenv("PGBACKREST_STANZA"), all.stanzas()
	stanza = cmp.Or(stanza, named)
	switch {
	case stanza == "" && len(stanzas) > 1:
		return nil, severalStanzas(files[0].path, stanzas)
	case stanza == "" && len(stanzas) == 1:
		stanza = stanzas[0]
	}
	o := &options{file: all.forRestore(stanza), getenv: getenv}
	numbers := o.repositories()
	// A host may have another tool too, whose stanza this is. Where no stanza has a section, the repositories are for any.
	isKnown := slices.Contains(stanzas, stanza) || named != "" && stanza == named || len(stanzas) == 0 && len(numbers) > 0
	if file == "" && !isKnown {
		return nil, nil
	}
	if err := o.choose(numbers); err != nil {
		return nil, err
	}
	// The file's name for it is among those that presentName gives a number.
	if cmp.Or(getenv("PGBACKREST_REPO_TARGET_TIME"), strings.Join(o.file["repo1-target-time"], "")) != "" {
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "pgBackRest's repo-target-time is not supported").
			WithHint("pgsift reads only the present version of each object. Leave the option out, or restore the backup with pgBackRest.")
	}
	configured := &repository.Configured{Stanza: stanza, Variables: map[string]string{}}
	for name, values := range o.file {
		configured.Variables[variableOf(name)] = values[len(values)-1]
	}
	configured.Location, configured.Settings = o.store()
	if o.err != nil {
		return nil, o.err
	}
	return configured, nil
}

func variableOf(option string) string {
	return "PGBACKREST_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
}

// options are those of one repository.
type options struct {
	file   map[string][]string
	getenv func(string) string
	number int
	// err is the first thing that was wrong with them.
	err error
}

func (o *options) name(option string) string { return fmt.Sprintf("repo%d-%s", o.number, option) }

// list returns an option that may be given several times, or in its variable with colons.
func (o *options) list(option string) []string {
	if value := o.getenv(variableOf(o.name(option))); value != "" {
		return strings.Split(value, ":")
	}
	return slices.Clone(o.file[o.name(option)])
}

func (o *options) get(option string) string {
	value := o.getenv(variableOf(o.name(option)))
	if o.number == 1 {
		value = cmp.Or(value, o.getenv(variableOf("repo-"+option)))
	}
	if values := o.file[o.name(option)]; value == "" && len(values) > 0 {
		return values[len(values)-1]
	}
	return value
}

func (o *options) require(option string) string {
	value := o.get(option)
	if value == "" {
		o.err = cmp.Or[error](o.err, sqlstate.Errorf(sqlstate.InvalidParameterValue, "pgBackRest's configuration has no %s", o.name(option)).
			WithHint("Add it, or set %s.", variableOf(o.name(option))))
	}
	return value
}

// oneOf returns an option whose value is no secret, and by default the first choice.
func (o *options) oneOf(option string, choices ...string) string {
	value := cmp.Or(strings.ToLower(o.get(option)), choices[0])
	if !slices.Contains(choices, value) {
		o.err = cmp.Or[error](o.err, sqlstate.Errorf(sqlstate.FeatureNotSupported, "pgBackRest's %s=%.40q is not supported", o.name(option), value).
			WithHint("Set %s to one of: %s.", variableOf(o.name(option)), strings.Join(choices, ", ")))
	}
	return value
}

// repositories returns the numbers of those that have an option that says where they are or how they are kept.
func (o *options) repositories() (numbers []int) {
	for number := 1; number <= maxRepository; number++ {
		other := options{file: o.file, getenv: o.getenv, number: number}
		if cmp.Or(other.get("path"), other.get("type"), other.get("host"), other.get("cipher-type"), other.get("retention-full")) != "" {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (o *options) choose(numbers []int) error {
	if len(numbers) == 0 {
		numbers = []int{1}
	}
	choices := strings.Trim(fmt.Sprint(numbers), "[]")
	o.number = numbers[0]
	if chosen := o.getenv("PGBACKREST_REPO"); chosen != "" {
		o.number, _ = strconv.Atoi(chosen)
		if !slices.Contains(numbers, o.number) {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "pgBackRest's configuration has no repository %.10q", chosen).
				WithHint("Set PGBACKREST_REPO to one of: %s.", choices)
		}
	}
	host := o.get("host")
	if host == "" {
		return nil
	}
	hint := fmt.Sprintf("Run pgsift on that host, or name the repository with "+optionname.Source+" in place of the configuration, as in "+optionname.Source+" sftp://%s@%s%s.",
		cmp.Or(o.get("host-user"), "pgbackrest"), host, o.path())
	if len(numbers) > 1 {
		hint += fmt.Sprintf(" PGBACKREST_REPO chooses another of these: %s.", choices)
	}
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "%s is set: the repository is on %q, which only pgBackRest's own protocol reaches", o.name("host"), host).
		WithHint("%s", hint)
}

func (o *options) path() string {
	return path.Clean("/" + cmp.Or(o.get("path"), defaultRepositoryPath))
}

// store returns where the repository is, and how to reach it.
func (o *options) store() (location string, settings blob.Settings) {
	switch o.oneOf("type", "posix", "cifs", "s3", "gcs", "azure", "sftp") {
	case "s3":
		location, settings = "s3://"+o.require("s3-bucket"), o.s3()
	case "gcs":
		location, settings = "gs://"+o.require("gcs-bucket"), o.gcs()
	case "azure":
		location, settings = "azure://"+o.require("azure-container"), o.azure()
	case "sftp":
		location, settings = o.sftp()
	}
	settings.CAFile = o.get("storage-ca-file")
	settings.SkipVerify = o.oneOf("storage-verify-tls", "y", "n") == "n"
	return location + o.path(), settings
}

// endpoint returns the URL of a host, which may have a scheme and a port already. storage-host replaces it.
func (o *options) endpoint(host string) string {
	host = strings.TrimRight(cmp.Or(o.get("storage-host"), host), "/")
	if host == "" {
		return ""
	}
	scheme, rest, hasScheme := strings.Cut(host, "://")
	if !hasScheme {
		scheme, rest = "https", host
	}
	_, _, noPort := net.SplitHostPort(rest)
	if port := o.get("storage-port"); noPort != nil && port != "" {
		rest = net.JoinHostPort(strings.Trim(rest, "[]"), port)
	}
	return scheme + "://" + rest
}

func (o *options) s3() blob.Settings {
	s3 := blob.S3Settings{
		Region:        o.get("s3-region"),
		CustomerKey:   o.get("s3-sse-customer-key"),
		RequesterPays: o.oneOf("s3-requester-pays", "n", "y") == "y",
		// pgBackRest connects to storage-host itself, and not to a name below it.
		PathStyle: o.oneOf("s3-uri-style", "host", "path") == "path" || o.get("storage-host") != "",
	}
	s3.HostStyle = !s3.PathStyle
	// The others are links of the vendor's own chain.
	if o.oneOf("s3-key-type", "shared", "auto", "web-id", "pod-id") == "shared" {
		s3.AccessKey, s3.SecretKey, s3.Token = o.get("s3-key"), o.get("s3-key-secret"), o.get("s3-token")
	}
	return blob.Settings{Endpoint: o.endpoint(o.get("s3-endpoint")), S3: s3}
}

func (o *options) gcs() blob.Settings {
	settings := blob.Settings{Endpoint: o.endpoint(o.get("gcs-endpoint"))}
	switch o.oneOf("gcs-key-type", "service", "token", "auto") {
	case "service":
		settings.GCS.KeyFile = o.get("gcs-key")
	case "token":
		settings.GCS.Token = o.get("gcs-key")
	}
	return settings
}

func (o *options) azure() blob.Settings {
	account := o.require("azure-account")
	settings := blob.Settings{
		Endpoint: o.endpoint(cmp.Or(o.get("azure-endpoint"), "blob.core.windows.net")),
		Azure:    blob.AzureSettings{Account: account},
	}
	styles := []string{"host", "path"}
	if o.get("storage-host") != "" {
		slices.Reverse(styles)
	}
	if o.oneOf("azure-uri-style", styles...) == "path" {
		settings.Endpoint += "/" + account
	} else {
		settings.Endpoint = strings.Replace(settings.Endpoint, "://", "://"+account+".", 1)
	}
	switch o.oneOf("azure-key-type", "shared", "sas", "auto") {
	case "shared":
		settings.Azure.Key = o.get("azure-key")
	case "sas":
		settings.Azure.SAS = strings.TrimPrefix(o.get("azure-key"), "?")
	}
	return settings
}

func (o *options) sftp() (location string, settings blob.Settings) {
	settings.SFTP.KeyFile = o.expandHome(o.get("sftp-private-key-file"))
	settings.SFTP.KeyPassphrase = o.get("sftp-private-key-passphrase")
	for _, file := range o.list("sftp-known-host") {
		settings.SFTP.KnownHosts = append(settings.SFTP.KnownHosts, o.expandHome(file))
	}
	host := net.JoinHostPort(o.require("sftp-host"), cmp.Or(o.get("sftp-host-port"), "22"))
	return "sftp://" + o.require("sftp-host-user") + "@" + host, settings
}

func (o *options) expandHome(file string) string {
	if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
		return filepath.Join(o.getenv("HOME"), rest)
	}
	return file
}
