package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func TestWhereSettingsAreFound(t *testing.T) {
	const (
		unknown = "?"
		ours    = "system 1 and the rest"
		debian  = `postgres "-D" "@/home" "-c" "config_file=@/etc/postgresql.conf"`
		opts    = "copy/postmaster.opts"
		inside  = "copy/postgresql.conf"
		outside = "etc/postgresql.conf"
		home    = "home/global/pg_control"
	)
	// The cluster is read from "copy". @ is the folder that holds it all.
	type tree = map[string]string
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"no file":                    {tree{}, unknown},
		"an empty file":              {tree{inside: ""}, ""},
		"ALTER SYSTEM alone":         {tree{"copy/postgresql.auto.conf": "timezone = A"}, "A"},
		"-c over ALTER SYSTEM":       {tree{opts: `postgres "--TimeZone=B"`, "copy/postgresql.auto.conf": "timezone = A"}, "B"},
		"config_file over a stale":   {tree{opts: debian, home: ours, inside: "timezone = A", outside: "timezone = B"}, "B"},
		"config_file missing":        {tree{opts: debian, home: ours, inside: "timezone = A"}, unknown},
		"config_file not a file":     {tree{opts: debian, outside + "/x": ""}, unknown},
		"the directory was moved":    {tree{opts: debian, outside: "data_directory = '@/home/'\ntimezone = B"}, "B"},
		"another cluster at home":    {tree{opts: debian, home: "system 2 and the rest", outside: "timezone = B"}, unknown},
		"another cluster's file":     {tree{opts: debian, outside: "data_directory = '@/other'\ntimezone = B"}, unknown},
		"relative paths":             {tree{opts: `postgres "-D" "copy" "--config-file=etc/postgresql.conf"`, outside: "timezone = B"}, "B"},
		"relative and not found":     {tree{opts: `postgres "--config-file=etc/postgresql.conf"`, inside: "timezone = A"}, unknown},
		"-D names the configuration": {tree{opts: `postgres "-D" "@/etc"`, home: ours, inside: "timezone = A", outside: "data_directory = '@/home'\ntimezone = B"}, "B"},
		"-D names the original":      {tree{opts: `postgres "-D" "@/home"`, home: ours, inside: "timezone = A", "home/postgresql.conf": "timezone = B"}, "A"},
		"an absolute include":        {tree{inside: "timezone = A\ninclude '@/etc/x'", "etc/x": "include_dir d", "etc/d/1.conf": "timezone = B"}, "B"},
		"a relative include":         {tree{inside: "timezone = A\ninclude '../etc/x'", "etc/x": "timezone = B"}, "B"},
		"an include of the original": {tree{opts: `postgres "-D" "@/home"`, inside: "include '@/home/x'", "copy/x": "timezone = A", "home/x": "timezone = B"}, "A"},
		"an include of another":      {tree{inside: "include '@/home/x'", home: "system 2 and the rest", "home/x": "timezone = B"}, unknown},
		"a missing include":          {tree{inside: "timezone = A\ninclude 'x'"}, unknown},
		"a missing folder":           {tree{inside: "timezone = A\ninclude_dir '@/etc'"}, unknown},
		"set after what is missing":  {tree{inside: "include '@/etc/x'\ntimezone = A"}, "A"},
		"optional, on any host":      {tree{inside: "timezone = A\ninclude_if_exists '@/etc/x'"}, unknown},
		"optional, on its own host":  {tree{opts: `postgres "-D" "@/copy"`, inside: "timezone = A\ninclude_if_exists '@/etc/x'\ninclude_if_exists 'y'"}, "A"},
		"a slip in another line":     {tree{inside: "timezone = A\nwork_mem = 4 MB\n%"}, "A"},
		"a slip in its line":         {tree{inside: "timezone = 'A"}, unknown},
		"zeros":                      {tree{inside: "\x00\x00\x00"}, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			c.files["copy/global/pg_control"] = ours
			for name, text := range c.files {
				path := filepath.Join(root, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "@", root)), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			settings, _, err := source.Settings(datadir.Folder(filepath.Join(root, "copy")), nil)
			got := ""
			for _, setting := range settings {
				switch {
				case setting.Name != "timezone" && setting.Name != "":
				case setting.Unknown != "":
					got = unknown
				default:
					got = setting.Value
				}
			}
			if err != nil || got != c.want {
				t.Errorf("the zone is %q (%v), want %q; the settings are %q", got, err, c.want, settings)
			}
		})
	}
}
