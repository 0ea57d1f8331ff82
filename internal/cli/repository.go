package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/sql/guc"
)

// repositoryFlags settle what a repository leaves open.
type repositoryFlags struct {
	stanza, backup, repositoryConfig string
	timeline                         uint32
	cacheSize                        int64
}

func (f *repositoryFlags) addRepositoryFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("stanza", "the stanza or server `NAME`; without -D, found in the backup tool's own configuration", setNotEmpty(&f.stanza))
	flags.Func("repo-config", "take the repository's place and keys from the backup tool's own `FILE`", setNotEmpty(&f.repositoryConfig))
	flags.Func("backup", "read the backup `LABEL` (default: the newest that reaches the moment)", setNotEmpty(&f.backup))
	flags.Func("timeline", "follow the timeline `N` (default: latest)", f.setTimeline)
	flags.Func("cache-size", "keep at most `SIZE` in the cache, such as 20GB (default: what fits the free space)", f.setCacheSize)
	refuseRepeats(flags, "stanza", "repo-config", "backup", "timeline")
}

// setTimeline also takes the eight hexadecimal digits that start a segment's name.
func (f *repositoryFlags) setTimeline(text string) error {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "latest") {
		return nil
	}
	base := 10
	if len(text) == 8 && text[0] == '0' {
		base = 16
	}
	timeline, err := strconv.ParseUint(text, base, 32)
	if err != nil || timeline == 0 {
		return errors.New(`give a timeline's number, as "pgsift backups" shows it, or latest`)
	}
	f.timeline = uint32(timeline)
	return nil
}

func (f *repositoryFlags) setCacheSize(text string) (err error) {
	f.cacheSize, err = parseSize(text)
	return err
}

// parseSize wants a unit: a bare number is kilobytes to PostgreSQL, and bytes to most other programs.
func parseSize(text string) (int64, error) {
	bytes, valid := guc.ParseMemory(text)
	if !valid || bytes < guc.MinMemoryLimit || !strings.ContainsAny(text, "BbKkMmGgTt") {
		return 0, errors.New("give a size of at least 1MB with its unit, such as 512MB or 2GB")
	}
	return bytes, nil
}

// namesRepository reports whether the flags lead to one with no -D.
func (f *repositoryFlags) namesRepository() bool { return f.stanza != "" || f.repositoryConfig != "" }

// repositoryWords returns the flags that lead to the same WAL again.
func (f *repositoryFlags) repositoryWords() (words []string) {
	if f.repositoryConfig != "" {
		words = append(words, "--repo-config", f.repositoryConfig)
	}
	if f.stanza != "" {
		words = append(words, "--stanza", f.stanza)
	}
	if f.timeline != 0 {
		words = append(words, "--timeline", strconv.FormatUint(uint64(f.timeline), 10))
	}
	return words
}
