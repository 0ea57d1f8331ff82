package pgbackrest

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// writeConfig takes lines with spaces between them.
func writeConfig(t *testing.T, path, lines string) string {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(strings.Join(strings.Fields(lines), "\n")), 0o600))
	return path
}

func configure(t *testing.T, lines, stanza string, pairs ...string) (*repository.Configured, error) {
	return Configuration(writeConfig(t, filepath.Join(t.TempDir(), "pgbackrest.conf"), lines), stanza, variables(pairs...))
}

// Nothing here opens a store.
func TestConfigurationOfEachStore(t *testing.T) {
	const s3, azure = "repo1-type=s3 repo1-s3-bucket=b ", "repo1-type=azure repo1-azure-container=c repo1-azure-account=a repo1-path=/ "
	for _, c := range []struct {
		lines, location string
		settings        blob.Settings
	}{
		{"", "/var/lib/pgbackrest", blob.Settings{}},
		{"repo-path=/old/ repo-type=CIFS", "/old", blob.Settings{}},
		{"repo3-path=/three repo2-path=/two", "/two", blob.Settings{}},
		{
			s3 + "repo1-path=/p repo1-s3-endpoint=s3.invalid repo1-s3-region=r repo1-s3-key=k repo1-s3-key-secret=s= repo1-s3-token=t", "s3://b/p",
			blob.Settings{Endpoint: "https://s3.invalid", S3: blob.S3Settings{Region: "r", AccessKey: "k", SecretKey: "s=", Token: "t", HostStyle: true}},
		},
		{
			s3 + "repo1-s3-endpoint=s3.invalid repo1-s3-host=minio.invalid repo1-storage-port=9000 repo1-s3-verify-ssl=n repo1-s3-key-type=auto repo1-s3-key=k",
			"s3://b/var/lib/pgbackrest", blob.Settings{Endpoint: "https://minio.invalid:9000", SkipVerify: true, S3: blob.S3Settings{PathStyle: true}},
		},
		{
			s3 + "repo1-path=/ repo1-s3-endpoint=http://s3.invalid:81/ repo1-s3-uri-style=path repo1-s3-requester-pays=y repo1-s3-sse-customer-key=c repo1-storage-ca-file=/ca",
			"s3://b/", blob.Settings{Endpoint: "http://s3.invalid:81", CAFile: "/ca", S3: blob.S3Settings{PathStyle: true, RequesterPays: true, CustomerKey: "c"}},
		},
		{"repo1-type=gcs repo1-gcs-bucket=b repo1-path=/p repo1-gcs-key=/k.json", "gs://b/p", blob.Settings{GCS: blob.GCSSettings{KeyFile: "/k.json"}}},
		{
			"repo1-type=gcs repo1-gcs-bucket=b repo1-path=/p repo1-gcs-key=t repo1-gcs-key-type=token repo1-gcs-endpoint=gcs.invalid:1",
			"gs://b/p", blob.Settings{Endpoint: "https://gcs.invalid:1", GCS: blob.GCSSettings{Token: "t"}},
		},
		{
			azure + "repo1-azure-key=k repo1-azure-endpoint=blob.invalid", "azure://c/",
			blob.Settings{Endpoint: "https://a.blob.invalid", Azure: blob.AzureSettings{Account: "a", Key: "k"}},
		},
		{
			azure + "repo1-azure-key=?sig=x repo1-azure-key-type=sas repo1-storage-host=azurite.invalid", "azure://c/",
			blob.Settings{Endpoint: "https://azurite.invalid/a", Azure: blob.AzureSettings{Account: "a", SAS: "sig=x"}},
		},
		{
			"repo1-type=sftp repo1-path=/p repo1-sftp-host=h.invalid repo1-sftp-host-user=u repo1-sftp-private-key-file=~/k " +
				"repo1-sftp-private-key-passphrase=p repo1-sftp-known-host=/a repo1-sftp-known-host=~/b",
			"sftp://u@h.invalid:22/p", blob.Settings{SFTP: blob.SFTPSettings{KeyFile: "/home/k", KeyPassphrase: "p", KnownHosts: []string{"/a", "/home/b"}}},
		},
	} {
		got, err := configure(t, "[global] "+c.lines+" [shop] pg1-path=/data", "", "HOME=/home")
		must(t, err)
		if got.Location != c.location || got.Stanza != "shop" || !reflect.DeepEqual(got.Settings, c.settings) {
			t.Errorf("%s:\n%+v", c.lines, got)
		}
	}
}

func TestConfigurationPrecedence(t *testing.T) {
	base := t.TempDir()
	main := filepath.Join(base, "pgbackrest.conf")
	must(t, os.WriteFile(main, []byte("\ufeff# a comment\r\n[global]\r\n  repo1-path = /global \r\nrepo1-cipher-pass=a = b # c\r\n[a]\r\n[global:backup]\r\nrepo1-path=/no"), 0o600))
	writeConfig(t, filepath.Join(base, "conf.d/more.conf"), "[b] repo1-path=/b repo2-path=/second [c:restore] repo1-path=/restore [c] repo1-path=/no")
	writeConfig(t, filepath.Join(base, "conf.d/more.conf.old"), "[a] repo1-path=/no [d]")
	for _, c := range []struct{ file, stanza, variable, want string }{
		{"", "a", "", "/global"},
		{"", "b", "", "/b"},
		{"", "c", "", "/restore"},
		{"", "d", "", ""},
		{"", "d", "PGBACKREST_STANZA=d", "/global"},
		{main, "", "PGBACKREST_STANZA=b", "/b"},
		{"", "b", "PGBACKREST_REPO1_PATH=/variable", "/variable"},
		{"", "b", "PGBACKREST_REPO=2", "/second"},
	} {
		got, err := Configuration(c.file, c.stanza, variables("PGBACKREST_CONFIG_PATH="+base, c.variable))
		must(t, err)
		if (got == nil) != (c.want == "") || got != nil && (got.Location != c.want || got.Variables["PGBACKREST_REPO1_CIPHER_PASS"] != "a = b # c") {
			t.Errorf("%+v: %+v", c, got)
		}
	}
	got, err := Configuration("", "shop", variables("PGBACKREST_CONFIG_PATH="+t.TempDir(), "PGBACKREST_REPO2_PATH=/only"))
	if got == nil || got.Location != "/only" {
		t.Errorf("with variables alone: %+v, %v", got, err)
	}
}

func TestConfigurationRefusals(t *testing.T) {
	for _, other := range []string{"[barman] barman_home=/b [shop] conninfo=host=pg-1", `{"WALG_S3_PREFIX":"s3://b/a=b"}`, "WALG_FILE_PREFIX: /w", ""} {
		if got, err := configure(t, other, "shop"); got != nil || err != nil {
			t.Errorf("%s is taken for pgBackRest's: %+v, %v", other, got, err)
		}
	}
	for _, c := range []struct {
		lines, variable string
		code            sqlstate.Code
		want            []string
	}{
		{"repo1-host=vault repo1-path=/r repo2-path=/s", "", sqlstate.FeatureNotSupported, []string{"repo1-host", "sftp://pgbackrest@vault/r", "PGBACKREST_REPO "}},
		{"repo1-path=/r [a] [b:backup]", "", sqlstate.InvalidParameterValue, []string{"a, b", "--stanza"}},
		{"repo1-path=/r", "PGBACKREST_REPO=2", sqlstate.InvalidParameterValue, []string{"no repository"}},
		{"repo1-path=/r SECRET", "", sqlstate.SyntaxError, []string{"line 3"}},
		{"repo-target-time=2027-01-01", "", sqlstate.FeatureNotSupported, []string{"repo-target-time"}},
		{"repo1-type=tape", "", sqlstate.FeatureNotSupported, []string{"tape", "posix"}},
		{"repo1-type=s3 repo1-s3-key-secret=SECRET", "", sqlstate.InvalidParameterValue, []string{"repo1-s3-bucket"}},
		{"repo1-type=s3 repo1-s3-bucket=b repo1-s3-key-type=process", "", sqlstate.FeatureNotSupported, []string{"PGBACKREST_REPO1_S3_KEY_TYPE"}},
	} {
		_, err := configure(t, "[global] "+c.lines, "", c.variable)
		wantError(t, err, c.code, c.want...)
	}
	_, err := Configuration(filepath.Join(t.TempDir(), "none"), "", variables())
	wantError(t, err, sqlstate.UndefinedFile, "--repo-config")
}
