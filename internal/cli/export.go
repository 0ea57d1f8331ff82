package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
)

type exportFlags struct {
	clusterFlags
	destination                   destinationFlags
	reading                       readingFlags
	schemas                       []string
	format                        export.Format
	compression                   export.Compression
	noOwner, schemaOnly, dataOnly bool
}

func newExportCommand() *cobra.Command {
	f := exportFlags{format: export.SQL}
	cmd := &cobra.Command{
		Use:   "export {-D DIR | --demo} [-d DB] [TABLE...] [--schema SCHEMA]... [--format FORMAT] -o DIR",
		Short: "Write tables to files",
		Long: `Write tables to files.

A TABLE is named as in SQL, and includes its partitions and the tables that inherit
from it. The default is the whole database. A file gets its name only when it is whole.

Formats:
  sql      one script for psql, DB.sql: all that pg_dump would write
  csv      SCHEMA.TABLE.csv, as COPY (FORMAT csv, HEADER) writes it
  jsonl    SCHEMA.TABLE.jsonl, with a JSON object on each line
  parquet  SCHEMA.TABLE.parquet, with typed columns
  arrow    SCHEMA.TABLE.arrows, an Arrow IPC stream with the same types
  xlsx     SCHEMA.TABLE.xlsx, a workbook for a spreadsheet`,
		Example: `  pgsift export --demo --format parquet -o shop
  pgsift export -D /backups/pgdata -d shop orders customers -o restored
  pgsift export -D /backups/pgdata -d shop orders --rows deleted --format csv -o deleted`,
		RunE: func(_ *cobra.Command, tables []string) error { return f.start(tables) },

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "the database `DB` (default: the only user database, else postgres)")
	cmd.Flags().StringArrayVarP(&f.schemas, "schema", "n", nil, "export the tables of `SCHEMA` (repeatable)")
	f.reading.addTo(cmd)
	cmd.Flags().Func("format", "write files in `FORMAT`: sql (default), csv, jsonl, parquet, arrow or xlsx", f.setFormat)
	cmd.Flags().FuncP("compress", "Z", "compress sql, csv or jsonl by `METHOD`: gzip or zstd", f.setCompression)
	cmd.Flags().BoolVarP(&f.noOwner, "no-owner", "O", false, "in a script, leave every object to the user who loads it")
	cmd.Flags().BoolVarP(&f.schemaOnly, "schema-only", "s", false, "in a script, write no rows")
	cmd.Flags().BoolVarP(&f.dataOnly, "data-only", "a", false, "in a script, write only the rows, large objects and sequences' values")
	f.destination.addTo(cmd, "write the files into `DIR`, which is made if need be")
	return cmd
}

func (f *exportFlags) setFormat(name string) error {
	f.format = export.Format(strings.ToLower(name))
	if !slices.Contains(export.Formats, f.format) {
		return errors.New("choose sql, csv, jsonl, parquet, arrow or xlsx")
	}
	return nil
}

func (f *exportFlags) setCompression(name string) error {
	f.compression = export.Compression(strings.ToLower(name))
	if f.compression != export.Gzip && f.compression != export.Zstd {
		return errors.New("choose gzip or zstd")
	}
	return nil
}

func (f *exportFlags) checkFormat() error {
	switch {
	case f.schemaOnly && f.dataOnly:
		return errors.New("give only one of --schema-only and --data-only")
	case (f.schemaOnly || f.dataOnly || f.noOwner) && f.format != export.SQL:
		return errors.New("--schema-only, --data-only and --no-owner need --format sql")
	case f.compression != "" && f.format.IsTyped():
		return errors.New("--compress needs --format sql, csv or jsonl")
	}
	return f.destination.check(f.format == export.CSV)
}

func (f *exportFlags) start(arguments []string) error {
	if f.destination.path == "" || f.destination.path == stdinPath {
		return errors.New("give the folder to write to, with -o DIR")
	}
	if named := export.Format(f.destination.extension()); named != f.format && slices.Contains(export.Formats, named) {
		return fmt.Errorf("-o names a folder, and the format is %s: give --format %s, or end the folder's name with a slash", f.format, named)
	}
	if err := f.checkFormat(); err != nil {
		return err
	}
	tables, err := f.parseTables(arguments)
	if err != nil {
		return err
	}
	if err := f.destination.checkFolder(&f.clusterFlags); err != nil {
		return reported(err)
	}
	return f.withEngine(f.reading.around(func(engine *conn.Engine) error { return f.run(engine, tables) }))
}

func (f *exportFlags) run(engine *conn.Engine, tables []tableName) error {
	c, err := engine.Connect(f.database)
	if err != nil {
		return err
	}
	defer c.Close()
	progress := new(openProgress)
	options := export.Options{
		Format: f.format, Spreadsheet: f.destination.spreadsheet, Folder: f.destination.path, Rules: f.destination.rules(&f.clusterFlags),
		Compression: f.compression, NoOwner: f.noOwner, SchemaOnly: f.schemaOnly, DataOnly: f.dataOnly,
		Rows: f.reading.rows, Salvage: f.reading.salvage,
		// The extra one has the core of any that waits for its turn or for the disk.
		Workers: runtime.GOMAXPROCS(0) + 1,
		Warn:    warn, Progress: func(done, total int64) { progress.report("exporting", done, total) },
	}
	err = source.Guard(func() (err error) {
		if f.database == "" && len(tables) == 0 && len(f.schemas) == 0 {
			return checkOtherDatabases(c.Database())
		}
		if options.Tables, err = findTables(c, tables...); err == nil {
			options.Schemas, err = findSchemas(c.Database(), f.schemas)
		}
		return err
	})
	if err != nil {
		return c.Database().Codec().Error(err)
	}
	ctx, stop := untilSignalled()
	defer stop()
	report, err := export.Run(ctx, engine, c.Database(), options)
	f.print(report, err == nil)
	return err
}

// checkOtherDatabases keeps an export that named no database and no table from passing for all of the cluster.
func checkOtherDatabases(db *catalog.Database) error {
	var others []string
	matters := func(d *catalog.Database) bool { return d != db && (d.IsUserMade() || d.MayHaveTables()) }
	for _, other := range db.Cluster().DatabasesWhere(matters) {
		others = append(others, other.DisplayName())
	}
	if len(others) == 0 {
		return nil
	}
	list := strings.Join(others, ", ")
	relations, err := db.UserRelations()
	if err != nil {
		return err
	} else if len(relations) == 0 {
		return sqlstate.Errorf(sqlstate.UndefinedTable, "there is no table to export from database %q", db.Name).
			WithHint("Choose a database with -d: %s.", list)
	}
	warn(sqlstate.Errorf(sqlstate.Warning, "only the database %q is exported", db.DisplayName()).WithHint("Export each of the others with -d: %s.", list))
	return nil
}

func (f *exportFlags) print(report export.Report, complete bool) {
	files := counted(int64(len(report.Files)), "file", "files")
	if !complete {
		if len(report.Files) > 0 {
			fmt.Fprintf(os.Stderr, "pgsift: the export is incomplete. It has left %s in %s, each of them whole.\n", files, screen.Text(f.destination.path))
		}
		return
	}
	if len(report.LeftOut) > 0 {
		fmt.Fprintln(os.Stderr, "Left out:")
	}
	for _, what := range report.LeftOut {
		fmt.Fprintln(os.Stderr, " ", screen.Text(what))
	}
	place := files + " in " + f.destination.path
	if len(report.Files) == 1 {
		place = report.Files[0]
	}
	fmt.Fprintf(os.Stderr, "Wrote %s to %s.\n", counted(report.Rows, "row", "rows"), screen.Text(place))
}
