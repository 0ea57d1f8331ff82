package pgtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// settingSince has the first version of each setting that tests give to all. An older server does without.
var settingSince = map[string]int{"jit": 11, "wal_recycle": 12, "wal_init_zero": 12, "allow_in_place_tablespaces": 13}

const (
	// signalsSince is the first version whose recovery is set in postgresql.conf, and asked for by an empty file.
	signalsSince = 12
	// segmentSizeSince is the first in which initdb can choose the size of a WAL segment.
	segmentSizeSince = 11
	keepSizeSince    = 13
)

// appendSettings writes the settings as the server's version spells them.
func (s *Server) appendSettings() error {
	var general, recovery string
	for _, setting := range s.settings {
		name, value, _ := strings.Cut(setting, "=")
		if name == "wal_keep_size" && s.major < keepSizeSince {
			name, value = "wal_keep_segments", "1024"
		}
		line := fmt.Sprintf("\n%s = '%s'\n", name, strings.Trim(value, " '"))
		switch {
		case s.major < settingSince[name]:
		case s.major < signalsSince && (name == "restore_command" || strings.HasPrefix(name, "recovery_")):
			recovery += line
		default:
			general += line
		}
	}
	return errors.Join(appendTo(filepath.Join(s.Dir(), "postgresql.conf"), general), s.translateSignals(recovery))
}

// translateSignals turns an old server's signal file into its recovery.conf.
func (s *Server) translateSignals(settings string) error {
	if s.major >= signalsSince {
		return nil
	}
	conf := filepath.Join(s.Dir(), "recovery.conf")
	switch {
	case os.Rename(filepath.Join(s.Dir(), "standby.signal"), conf) == nil:
		return appendTo(conf, settings+"standby_mode = on\n")
	case os.Rename(filepath.Join(s.Dir(), "recovery.signal"), conf) == nil:
		return appendTo(conf, settings)
	}
	return nil
}

func appendTo(path, more string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, more...), 0o600)
}

// versionVariables returns psql's arguments that set since_11 and so on, for scripts to test with \if.
func (s *Server) versionVariables() (args []string) {
	for major := OldestMajor; major <= EmbeddedMajor; major++ {
		args = append(args, fmt.Sprintf("--set=since_%d=%t", major, s.major >= major))
	}
	return args
}
