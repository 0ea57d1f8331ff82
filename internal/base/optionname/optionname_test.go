package optionname

import "testing"

func TestInGo(t *testing.T) {
	for message, want := range map[string]string{
		"--stanza and --backup choose. Stop with --until-lsn, or give -D more.": "WithStanza and WithBackup choose. Stop with AtLSN, or give Open more.",
		`Run "pg_basebackup -D COPY" on "/a \" --backup", not a--backup.`:       `Run "pg_basebackup -D COPY" on "/a \" --backup", not a--backup.`,
	} {
		if got := InGo(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
