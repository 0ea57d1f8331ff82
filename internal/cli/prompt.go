package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/peterh/liner"

	"github.com/pgsift/pgsift/internal/cli/script"
)

// runPrompt reads statements from the terminal until \q or Ctrl-D. Errors do not end it.
func runPrompt(s *session) (err error) {
	s.interrupts.atPrompt.Store(true)
	editor := liner.NewLiner()
	defer func() { err = errors.Join(err, editor.Close()) }()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	words := &completer{session: s}
	editor.SetWordCompleter(words.complete)
	editor.SetTabCompletionStyle(liner.TabPrints)
	s.pager.isOn = true
	s.out.ShowOn(&s.pager)
	past := loadHistory(editor)

	fmt.Println(`pgsift reads this cluster and never changes it. Type \? for help, \q to quit.`)
	var splitter script.Splitter
	for {
		words.shown = time.Now()
		if splitter.Pending() == '=' {
			words.earlier = ""
		}
		line, err := editor.Prompt(promptText(s.conn.Database().Name, splitter.Pending()))
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			splitter.Reset()
			past.endEntry()
			continue
		case errors.Is(err, io.EOF):
			fmt.Println()
			return nil
		case err != nil:
			return err
		}
		if word := strings.ToLower(strings.Trim(line, " ;")); splitter.Pending() == '=' && plainWords[word] != "" {
			line = plainWords[word]
		}
		items := splitter.Feed(line)
		words.earlier += line + "\n"
		past.addLine(line, splitter.Pending())
		if quit := runTyped(s, items); quit {
			return nil
		}
	}
}

// plainWords are what people type who do not know psql.
var plainWords = map[string]string{"help": `\?`, "quit": `\q`, "exit": `\q`}

func runTyped(s *session, items []script.Item) (quit bool) {
	for _, item := range items {
		if err := s.run(item); errors.Is(err, errQuit) {
			return true
		} else if err != nil {
			s.report("", item, err)
			break
		}
		s.pager.finish()
	}
	return false
}

func promptText(database string, pending byte) string {
	printable := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, database)
	return fmt.Sprintf("%s%c> ", printable, pending)
}
