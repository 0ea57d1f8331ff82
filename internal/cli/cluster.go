package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// clusterFlags say which cluster and database a command reads, and at which moment.
type clusterFlags struct {
	directory         string
	demo              bool
	database          string
	tablespaces       map[string]string
	archives          []string
	target            moment.Moment
	cacheDir, tempDir string
	memoryLimit       int64
	config            *source.ConfigFile
	configPath        string
	salvages          bool
	isVerifying       bool
	repositoryFlags
}

// addTo adds all the flags.
func (f *clusterFlags) addTo(cmd *cobra.Command, databaseHelp string) {
	f.addSourceFlags(cmd, databaseHelp)
	flags := cmd.Flags()
	flags.Func("until", "read the cluster as it was at `MOMENT`: a time, an LSN, before:XID, after:XID, point:NAME or end", f.setMoment)
	flags.Func("until-lsn", "read the cluster as it was at the WAL position `LSN`", f.setLSN)
	flags.Func("before-xid", "read the cluster as it was just before transaction `XID` ended", f.setXID)
}

// addSourceFlags adds all but those that choose a moment.
func (f *clusterFlags) addSourceFlags(cmd *cobra.Command, databaseHelp string) {
	f.tablespaces = map[string]string{}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.directory, "pgdata", "D", "", "the data directory, backup or repository: a `DIR`, a tar file or a URL (default: $PGDATA)")
	flags.BoolVar(&f.demo, "demo", false, "read the small built-in cluster instead")
	flags.StringVarP(&f.database, "dbname", "d", "", databaseHelp)
	flags.Func("tablespace-mapping", "read the tablespace whose link says OLD from NEW (`OLD=NEW`; repeatable)", f.addMapping)
	flags.Func("config", "take the server's settings from `FILE`, in place of its postgresql.conf", setNotEmpty(&f.configPath))
	flags.Func("memory-limit", "use at most `SIZE` of memory, such as 2GB (default: half of the machine's)", f.setMemoryLimit)
	flags.StringVar(&f.tempDir, "temp-dir", "", "spill what outgrows memory into `DIR` (default: $TMPDIR, else /tmp)")
	flags.StringVar(&f.cacheDir, "cache-dir", "", "keep what is fetched or unpacked in `DIR` (default: ~/.cache/pgsift)")
	flags.Func("wal-archive", "also read the WAL in `DIR`: an archive, or a copy of pg_wal (repeatable)", f.addArchive)
	f.addRepositoryFlags(cmd)
	refuseRepeats(flags, "pgdata", "dbname", "config")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		f.salvages, _ = flags.GetBool("salvage") // Not every command has that flag.
		if err := f.settle(flags.Changed("pgdata")); err != nil {
			return err
		}
		return reported(f.readConfig())
	}
}

func (f *clusterFlags) setMemoryLimit(text string) (err error) {
	f.memoryLimit, err = parseSize(text)
	return err
}

func (f *clusterFlags) addArchive(folder string) error {
	if folder == "" {
		return errors.New("the folder is empty")
	}
	f.archives = append(f.archives, folder)
	return nil
}

// setTarget refuses a second target, and one that could not be read, as from an unset shell variable.
func (f *clusterFlags) setTarget(target moment.Moment, invalid error) error {
	if f.target.IsSet() {
		return errors.New("give only one of --until, --until-lsn and --before-xid")
	}
	if invalid != nil {
		return asUsage(invalid)
	}
	f.target = target
	return nil
}

func (f *clusterFlags) setMoment(text string) error { return f.setTarget(moment.Parse(text)) }

func (f *clusterFlags) setLSN(text string) error { return f.setTarget(moment.ParseLSN(text)) }

func (f *clusterFlags) setXID(text string) error {
	xid, err := moment.ParseXID(text)
	return f.setTarget(moment.Moment{BeforeXID: xid}, err)
}

func (f *clusterFlags) addMapping(mapping string) error {
	old, location, _ := strings.Cut(mapping, "=")
	if old == "" || location == "" {
		return errors.New("give two directories, as OLD=NEW")
	}
	if _, taken := f.tablespaces[old]; taken {
		return fmt.Errorf("%q is mapped twice", old)
	}
	f.tablespaces[old] = location
	return nil
}

// settle leaves directory empty only for the demo, or for a repository that a configuration names. An empty -D, as from an
// unset shell variable, must not fall back on another cluster.
func (f *clusterFlags) settle(directoryGiven bool) error {
	switch {
	case f.demo && (directoryGiven || len(f.tablespaces) > 0):
		return errors.New("--demo cannot be combined with -D or --tablespace-mapping")
	case f.demo && (len(f.archives) > 0 || f.namesRepository() || f.backup != "" || f.timeline != 0):
		return errors.New("the demo has its own backup and WAL: give yours with -D instead")
	case f.demo:
		return nil
	case directoryGiven && f.directory == "":
		return errors.New("the directory after -D is empty")
	case f.namesRepository():
		return nil
	}
	f.directory = cmp.Or(f.directory, os.Getenv("PGDATA"))
	if f.directory == "" {
		return errors.New("no data directory: give -D DIR, set PGDATA, or try --demo")
	}
	return nil
}

// readConfig reads the file once, since it may be a pipe.
func (f *clusterFlags) readConfig() (err error) {
	if f.configPath != "" {
		f.config, err = source.ReadConfigFile(f.configPath)
	}
	return err
}

// clientDefault returns a variable that libpq turns into a setting, or "". To libpq "default" is no value.
func clientDefault(variable string) string {
	value := strings.TrimSpace(os.Getenv(variable))
	if strings.EqualFold(value, "default") {
		return ""
	}
	return value
}

func (f *clusterFlags) options() image.Options {
	return image.Options{
		Context:           fetches,
		Stanza:            f.stanza,
		Backup:            f.backup,
		RepositoryConfig:  f.repositoryConfig,
		Timeline:          f.timeline,
		CacheSize:         f.cacheSize,
		TablespaceMapping: f.tablespaces,
		Archives:          f.archives,
		Target:            f.target,
		CacheDir:          f.cacheDir,
		TempDir:           f.tempDir,
		MemoryLimit:       f.memoryLimit,
		Config:            f.config,
		TimeZone:          clientDefault("PGTZ"),
		DateStyle:         clientDefault("PGDATESTYLE"),
		Salvage:           f.salvages,
		Uncached:          f.isVerifying,
		Warn:              warn,
		Notice:            func(text string) { fmt.Fprintf(os.Stderr, "NOTICE:  %s\n", screen.Text(text)) },
		Progress:          new(openProgress).report,
	}
}

func (f *clusterFlags) tempFolder() *spill.Folder { return image.TempFolder(f.directory, f.options()) }

// openPlace takes isLive from a command that reads only the WAL, and so may be given a running server's directory.
func (f *clusterFlags) openPlace(isLive bool) (*image.Place, error) {
	// The default folder is checked only if something needs it.
	if f.tempDir != "" {
		if err := f.tempFolder().Veto(f.tempDir); err != nil {
			return nil, err
		}
	}
	options := f.options()
	if !f.demo {
		options.Live = isLive
		return image.OpenPlace(f.directory, options)
	}
	// Where the demo's WAL ends is no news.
	if !f.target.IsSet() {
		options.Notice = nil
	}
	return demo.OpenPlace(options)
}

// withWAL runs the work of a command that reads the WAL, and reports its error.
func (f *clusterFlags) withWAL(work func(*image.Place) error) error {
	place, err := f.openPlace(true)
	if err != nil {
		return reported(err)
	}
	return reported(errors.Join(work(place), place.Close()))
}

func (f *clusterFlags) openSource() (source.Source, error) {
	place, err := f.openPlace(false)
	if err != nil {
		return nil, err
	}
	return place.Only(f.target)
}

// withEngine runs a command's work on the open cluster, and reports its error.
func (f *clusterFlags) withEngine(work func(*conn.Engine) error) error {
	src, err := f.openSource()
	if err != nil {
		return reported(err)
	}
	engine, err := f.newEngine(src)
	if err != nil {
		return reported(errors.Join(err, src.Close()))
	}
	return reported(errors.Join(work(engine), engine.Close()))
}

// newEngine returns one that owns a source, if it succeeds.
func (f *clusterFlags) newEngine(src source.Source) (*conn.Engine, error) {
	conn.TuneCollector()
	engine, err := conn.NewEngine(src)
	if err != nil {
		return nil, err
	}
	f.presetClient(engine)
	engine.LimitMemory(f.memoryLimit)
	engine.SpillTo(f.tempFolder())
	engine.Pool().SteerCollector()
	return engine, nil
}

// presetClient gives an engine the settings that come from the user's flags and environment.
func (f *clusterFlags) presetClient(engine *conn.Engine) {
	options := f.options()
	for name, value := range map[string]string{"TimeZone": options.TimeZone, "DateStyle": options.DateStyle} {
		if value != "" {
			engine.PresetOwn(name, value)
		}
	}
	engine.Cluster().Config = f.config
}
