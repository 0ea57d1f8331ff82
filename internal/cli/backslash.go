package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/script"
)

// backslashCommand takes at most one argument, and none if argument is "".
type backslashCommand struct {
	name, argument, help string
	run                  func(s *session, argument string) error
}

func backslashCommands() []backslashCommand {
	return []backslashCommand{
		{`\l`, "", "list the databases", (*session).listDatabases},
		{`\c`, "[DB]", "connect to a database, with fresh settings", (*session).connect},
		{`\dt`, "[PATTERN]", "list the tables, or those that match, as in sales.* or order*", (*session).listOnlyTables},
		{`\d`, "[NAME]", "describe a table, or list the tables, views and sequences", (*session).describe},
		{`\d+`, "[NAME]", "the same, with comments, storage and a view's query", (*session).describeFully},
		{`\dv`, "[PATTERN]", "list the views and materialized views", (*session).listViews},
		{`\di`, "[PATTERN]", "list the indexes", listing(indexesQuery, "c.relname")},
		{`\df`, "[PATTERN]", "list the functions", listing(functionsQuery, "p.proname")},
		{`\dn`, "[PATTERN]", "list the schemas", listing(schemasQuery, "n.nspname")},
		{`\sf`, "FUNCTION", "show a function's definition", (*session).showFunction},
		{`\copy`, "... TO FILE", "run COPY, and write its rows to a file", (*session).copyOut},
		{`\o`, "[FILE]", "send results to a file, or back to the screen", (*session).redirect},
		{`\i`, "FILE", "run a script", (*session).include},
		{`\pager`, "[on|off]", "show long results through $PAGER", func(s *session, argument string) error {
			return s.toggle("Pager usage", &s.pager.isOn, argument)
		}},
		{`\x`, "[on|off]", "print each value on a line of its own", func(s *session, argument string) error {
			return s.toggle("Expanded display", &s.out.Expanded, argument)
		}},
		{`\timing`, "[on|off]", "print how long each statement takes", func(s *session, argument string) error {
			return s.toggle("Timing", &s.timing, argument)
		}},
		{`\?`, "", "show this help", (*session).help},
		{`\q`, "", "quit", func(*session, string) error { return errQuit }},
	}
}

// psqlSynonyms are other spellings that psql's users and its scripts have.
var psqlSynonyms = map[string]string{
	`\list`: `\l`, `\l+`: `\l`, `\connect`: `\c`, `\dt+`: `\dt`, `\quit`: `\q`, `\out`: `\o`, `\include`: `\i`,
	`\dv+`: `\dv`, `\dm`: `\dv`, `\di+`: `\di`, `\df+`: `\df`, `\dn+`: `\dn`,
}

func (s *session) runBackslash(name string, args []string) error {
	if name == `\pset` && len(args) > 0 && args[0] == "pager" {
		name, args = `\pager`, args[1:]
	}
	for _, command := range backslashCommands() {
		if command.name != name && command.name != psqlSynonyms[name] {
			continue
		}
		if len(args) > 1 || len(args) == 1 && command.argument == "" {
			return sqlstate.Errorf(sqlstate.SyntaxError, "too many arguments for %s", name).
				WithHint("Its form is: %s %s", command.name, command.argument)
		}
		return command.run(s, strings.Join(args, ""))
	}
	return sqlstate.Unsupported("the command %s", name).WithHint(`\? lists the commands.`)
}

func (*session) help(string) error {
	var text strings.Builder
	for _, command := range backslashCommands() {
		fmt.Fprintf(&text, "  %-19s%s\n", command.name+" "+command.argument, command.help)
	}
	_, err := fmt.Fprintf(os.Stdout, "%sEnd SQL with a semicolon. Ctrl-C cancels a statement.\n", &text)
	return output.WriteError(err)
}

func (s *session) connect(argument string) error {
	name := s.conn.Database().Name
	if argument != "" && argument != "-" {
		name = strings.Join(script.Names(argument, false), ".")
	}
	c, err := s.engine.Connect(name)
	if err != nil {
		return err
	}
	s.conn.Close()
	s.conn = c
	return s.out.Say(fmt.Sprintf(`You are now connected to database "%s".`, name))
}

func (s *session) toggle(what string, setting *bool, argument string) error {
	switch strings.ToLower(argument) {
	case "":
		*setting = !*setting
	case "on":
		*setting = true
	case "off":
		*setting = false
	default:
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "unrecognized value %q", argument).WithHint("Give on, off or nothing.")
	}
	return s.out.Say(what + " is " + onOff(*setting) + ".")
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
