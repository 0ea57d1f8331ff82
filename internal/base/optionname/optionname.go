// Package optionname names, for messages, the choices that a cluster is opened with.
//
// Each interface spells them in its own way. The constants are the command line's spellings, and InGo turns them into those of the Go package.
package optionname

import "regexp"

// The options.
const (
	Source            = "-D"
	WALArchive        = "--wal-archive"
	Until             = "--until"
	UntilLSN          = "--until-lsn"
	BeforeXID         = "--before-xid"
	Timeline          = "--timeline"
	Backup            = "--backup"
	Stanza            = "--stanza"
	RepoConfig        = "--repo-config"
	Config            = "--config"
	TablespaceMapping = "--tablespace-mapping"
	TempDir           = "--temp-dir"
	CacheDir          = "--cache-dir"
)

var inGo = map[string]string{
	Source: "Open", WALArchive: "WithWALArchive", Until: "AtMoment", UntilLSN: "AtLSN", BeforeXID: "BeforeXID",
	Timeline: "WithTimeline", Backup: "WithBackup", Stanza: "WithStanza", RepoConfig: "WithRepoConfig", Config: "WithConfigFile",
	TablespaceMapping: "WithTablespace", TempDir: "WithTempDir", CacheDir: "WithCacheDir",
}

// quotedOrOption also matches what is in double quotes, since that is a user's text or another program's command.
var quotedOrOption = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B--?[\w-]+`)

// InGo respells the options in a message.
func InGo(message string) string {
	return quotedOrOption.ReplaceAllStringFunc(message, func(word string) string {
		if name, isOption := inGo[word]; isOption {
			return name
		}
		return word
	})
}
