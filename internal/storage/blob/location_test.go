package blob

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func TestLocations(t *testing.T) {
	t.Chdir("/")
	for text, want := range map[string]location{
		"/":                        {scheme: "file"},
		"var//lib/./x/":            {scheme: "file", key: "var/lib/x"},
		"/a/b://c?d":               {scheme: "file", key: "a/b:/c?d"},
		"FILE:///a%20b/100%":       {scheme: "file", key: "a%20b/100%"},
		"file://localhost/a%20b":   {scheme: "file", key: "a b"},
		"s3://b":                   {scheme: "s3", root: "b"},
		"S3:///b//A/b%20c@d:e//":   {scheme: "s3", root: "b", key: "A/b%20c@d:e"},
		"gs://b/k/":                {scheme: "gs", root: "b", key: "k"},
		"Az://c/k":                 {scheme: "azure", root: "c", key: "k"},
		"sftp://me@host:22/a@b":    {scheme: "sftp", root: "me@host:22", key: "a@b"},
		"ssh://me@corp@[::1]/a@b/": {scheme: "sftp", root: "me@corp@[::1]", key: "a@b"},

		"HTTPS://Acc.blob.core.windows.net//c/a%20b/": {"azure", "c", "a b", "acc.blob.core.windows.net"},
	} {
		if got, err := parseLocation(text); err != nil || got != want {
			t.Errorf("%q: got %+v and %v, want %+v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"s3://":                                     "does not name",
		"https://example.com/b":                     "does not name",
		"https://acc.blob.core.windows.net/":        "does not name",
		"ftp://host/x":                              "ftp://",
		"file://host/x":                             "three slashes",
		"sftp://me:hunter2@host/x":                  "password",
		"ftp://me:hunter2@host/x":                   "password",
		"s3://hunter2@b":                            "password",
		"s3://key:hunter2/more@b/x":                 "password",
		"s3://key:/hunter2@b/x":                     "password",
		"s3://key:12/hunter2@b/x":                   "password",
		"sftp://me:/hunter2@host/x":                 "password",
		"sftp://me:hunter2/more@host/x":             "password",
		"https://a.blob.core.windows.net/c?hunter2": "password",
	} {
		_, err := parseLocation(text)
		wantError(t, err, sqlstate.InvalidParameterValue, want)
	}
}

func FuzzLocation(f *testing.F) {
	f.Add("sftp://me@[::1]:22//a/../b/")
	f.Add("https://a.blob.core.windows.net/c/%2f")
	f.Fuzz(func(t *testing.T, text string) {
		l, err := parseLocation(text)
		if err == nil && (strings.Contains("/"+l.key+"/", "//") && l.key != "" || (l.root == "") != (l.scheme == "file")) {
			t.Errorf("got %+v", l)
		}
	})
}
