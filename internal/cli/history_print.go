package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/job/history"
	"github.com/pgsift/pgsift/internal/value/types"
)

// historyJSON writes one document, with a transaction to a line.
type historyJSON struct {
	out       *bufio.Writer
	separator string
}

func (j *historyJSON) begin(covered *history.Range, points []history.RestorePoint) error {
	fields, err := json.Marshal(struct {
		*history.Range
		RestorePoints []history.RestorePoint `json:"restore_points"`
	}{covered, points})
	if err == nil {
		_, err = fmt.Fprintf(j.out, "%s,\n\"transactions\":[", bytes.TrimSuffix(fields, []byte("}")))
	}
	return err
}

func (j *historyJSON) add(t *history.Transaction) error {
	fields, err := json.Marshal(t)
	if err == nil {
		_, err = fmt.Fprintf(j.out, "%s\n%s", j.separator, fields)
	}
	j.separator = ","
	return err
}

func (j *historyJSON) end() error {
	_, err := j.out.WriteString("\n]}\n")
	return err
}

// historyText writes a line for each table that a transaction changed. Its
// columns have fixed widths, since it does not wait for the last line.
type historyText struct {
	out      *bufio.Writer
	showTime func(time.Time) string
	source   *clusterFlags

	// chart is nil unless this is for a terminal.
	chart *rowChart
	// points has the restore points that are still to be shown.
	points []history.RestorePoint

	hasHeading bool
	listed     int64
	anyPartial bool
	// suspect is the transaction that removed the most, and lost is that change of it.
	suspect *history.Transaction
	lost    history.Change
}

const historyColumns = "%-32s %10s  %-13s %10s %10s %10s  %s\n"

func (h *historyText) begin(covered *history.Range, points []history.RestorePoint) error {
	h.points = points
	fmt.Fprintf(h.out, "The WAL covers %s to %s on timeline %d", covered.From, covered.To, covered.Timeline)
	if covered.FirstCommit.IsZero() {
		fmt.Fprintln(h.out, ", and has no commits.")
	} else {
		fmt.Fprintf(h.out, ", with commits from %s to %s.\n", h.showTime(covered.FirstCommit), h.showTime(covered.LastCommit))
	}
	if covered.IsCutShort {
		fmt.Fprintln(h.out, "Any more, after --until, was not read.")
	}
	for _, gap := range covered.Gaps {
		fmt.Fprintf(h.out, "It lacks %s to %s.\n", gap.From, gap.To)
	}
	if covered.ReachableTo != 0 {
		fmt.Fprintf(h.out, "These files can be read as they were from %s to %s.\n", covered.ReachableFrom, covered.ReachableTo)
	}
	return h.out.Flush()
}

func (h *historyText) line(when, xid, position, inserted, updated, deleted, what string) error {
	if !h.hasHeading {
		fmt.Fprintf(h.out, "\n"+historyColumns, "committed", "xid", "lsn", "inserted", "updated", "deleted", "table")
	}
	h.hasHeading = true
	_, err := fmt.Fprintf(h.out, historyColumns, when, xid, position, inserted, updated, deleted, what)
	return err
}

func (h *historyText) addPointsBefore(at walrecord.LSN) {
	for ; len(h.points) > 0 && h.points[0].LSN < at; h.points = h.points[1:] {
		p := h.points[0]
		name, _ := screen.Line(p.Name)
		_ = h.line(h.showTime(p.Time), "-", p.LSN.String(), "-", "-", "-", "restore point "+name) // The writer keeps its error.
	}
}

func (h *historyText) add(t *history.Transaction) (err error) {
	h.addPointsBefore(t.LSN)
	h.listed++
	if h.chart != nil {
		h.chart.add(t)
	}
	count := func(n int64) string {
		if n == 0 {
			return "-"
		}
		return grouped(n)
	}
	when, xid, position := h.showTime(t.Time), fmt.Sprint(t.XID), t.LSN.String()
	for _, c := range t.Changes {
		what := changeTitle(&c)
		if event := c.Event.String(); event != "" {
			what += "  " + strings.ToUpper(event)
		}
		if t.Partial {
			what, h.anyPartial = what+"  (partial)", true
		}
		err = h.line(when, xid, position, count(c.Inserted), count(c.Updated), count(c.Deleted), what)
		if h.suspect == nil || harm(&c) >= harm(&h.lost) {
			h.suspect, h.lost = t, c
		}
	}
	for _, what := range schemaTitles(t.SchemaChanges) {
		err = h.line(when, xid, position, "-", "-", "-", what)
	}
	for _, c := range t.SchemaChanges {
		if c.Kind == history.Column && c.Event == history.Dropped {
			h.suspect, h.lost = t, history.Change{Database: c.Database, Schema: c.Schema, Table: c.Table, Event: history.Dropped}
		} else if h.suspect == nil {
			h.suspect, h.lost = t, history.Change{Database: c.Database}
		}
	}
	return err
}

// schemaTitles gives a line to each change, but only one to many large objects that fare alike.
func schemaTitles(changes []history.SchemaChange) (titles []string) {
	const most = 3
	largeObjects := map[history.Event]int64{}
	for _, c := range changes {
		if c.Kind == history.LargeObject {
			largeObjects[c.Event]++
		}
	}
	for _, c := range changes {
		title := schemaTitle(&c)
		if count, isLeft := largeObjects[c.Event]; c.Kind == history.LargeObject && !isLeft {
			continue
		} else if c.Kind == history.LargeObject && count > most {
			title = fmt.Sprintf("%s large objects of database %s", grouped(count), types.QuoteIdentifier(c.Database))
			delete(largeObjects, c.Event)
		}
		title += "  " + strings.ToUpper(c.Event.String())
		if c.Event == history.Renamed {
			title += " from " + qualified(c.WasSchema, c.Was)
		}
		shown, _ := screen.Line(title)
		titles = append(titles, shown)
	}
	return titles
}

func schemaTitle(c *history.SchemaChange) string {
	switch {
	case c.Kind == history.LargeObject:
		return fmt.Sprintf("large object %s of database %s", c.Name, types.QuoteIdentifier(c.Database))
	case c.Kind != history.Column && c.Table != "":
		return fmt.Sprintf("%s %s on %s", c.Kind, types.QuoteIdentifier(c.Name), qualified(c.Database, c.Schema, c.Table))
	}
	return fmt.Sprintf("%s %s", c.Kind, qualified(c.Database, c.Schema, c.Table, c.Name))
}

// qualified leaves out the names that are empty.
func qualified(names ...string) string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for i, name := range names {
		names[i] = types.QuoteIdentifier(name)
	}
	return strings.Join(names, ".")
}

// harm ranks changes by the rows that they may have cost.
func harm(c *history.Change) int64 {
	const everything = 1 << 62
	if c.Empties() {
		return everything
	}
	return c.Deleted + c.Updated
}

func changeTitle(c *history.Change) string {
	title := "database " + types.QuoteIdentifier(c.Database)
	if c.Table != "" {
		title = types.QuoteIdentifier(c.Database) + "." + tableTitle(c)
	} else if c.File != "" {
		title = "file " + c.File + " of " + title
	}
	shown, _ := screen.Line(title)
	return shown
}

func tableTitle(c *history.Change) string {
	return types.QuoteIdentifier(c.Schema) + "." + types.QuoteIdentifier(c.Table)
}

func (h *historyText) end() error {
	h.addPointsBefore(math.MaxUint64)
	if h.listed == 0 {
		_, err := fmt.Fprintln(h.out, "\nNo transaction to list. For a longer range, give more of the WAL to --wal-archive.")
		return err
	}
	if h.chart != nil {
		for _, line := range h.chart.lines(h.showTime) {
			fmt.Fprintln(h.out, line)
		}
	}
	fmt.Fprintf(h.out, "\n%s.\n", counted(h.listed, "transaction", "transactions"))
	if h.anyPartial {
		fmt.Fprintln(h.out, "A partial one may have changed more than the WAL that is here shows.")
	}
	if h.suspect.Reachable {
		fmt.Fprintf(h.out, "To read the data from just before one of them, such as %d:\n", h.suspect.XID)
		return h.suggest(append(h.sourceWords(), strings.Fields(h.suspect.Before)...), "")
	}
	fmt.Fprintf(h.out, "These files cannot go back to before transaction %d. That takes an earlier backup, and all the WAL since:\n", h.suspect.XID)
	words := []string{"-D", "BACKUP", "--wal-archive", "WAL"}
	if err := h.suggest(append(words, strings.Fields(h.suspect.Before)...), ""); err != nil || h.lost.Empties() || harm(&h.lost) == 0 {
		return err
	}
	fmt.Fprintln(h.out, "Without one, the old rows are in the table's file until a vacuum removes them:")
	return h.suggest(h.sourceWords(), "deleted")
}

// sourceWords returns the flags that open the same files again.
func (h *historyText) sourceWords() []string {
	words := h.source.repositoryWords()
	if h.source.demo {
		words = append(words, "--demo")
	} else if h.source.directory != "" {
		words = append([]string{"-D", h.source.directory}, words...)
	}
	for _, archive := range h.source.archives {
		words = append(words, "--wal-archive", archive)
	}
	for _, old := range slices.Sorted(maps.Keys(h.source.tablespaces)) {
		words = append(words, "--tablespace-mapping", old+"="+h.source.tablespaces[old])
	}
	if h.source.cacheDir != "" {
		words = append(words, "--cache-dir", h.source.cacheDir)
	}
	return words
}

var plainShellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// suggest prints the command that reads what the suspect lost.
func (h *historyText) suggest(flags []string, rows string) error {
	words := slices.Concat([]string{"pgsift", "query"}, flags, []string{"-d", h.lost.Database})
	if rows != "" {
		words = append(words, "--rows", rows)
	}
	if h.lost.Table != "" && h.lost.Event != history.Created {
		words = append(words, "-c", "SELECT * FROM "+tableTitle(&h.lost))
	}
	for i, word := range words {
		if !plainShellWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	shown, _ := screen.Line(strings.Join(words, " "))
	_, err := fmt.Fprintln(h.out, "  "+shown)
	return err
}
