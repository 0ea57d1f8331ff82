// Command manpages writes a man page for each of pgsift's commands into a folder, from the commands' own help.
// It is apart from pgsift, whose every start its libraries would slow.
package main

import (
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/pgsift/pgsift/internal/cli"
)

// asMarkdown keeps the help's own layout, since cobra reads it as Markdown.
func asMarkdown(cmd *cobra.Command) {
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`)
	var paragraphs []string
	for paragraph := range strings.SplitSeq(cmd.Long, "\n\n") {
		if strings.Contains(paragraph, "\n  ") {
			paragraphs = append(paragraphs, "```\n"+paragraph+"\n```")
		} else {
			paragraphs = append(paragraphs, escaped.Replace(paragraph))
		}
	}
	cmd.Long, cmd.DisableAutoGenTag = strings.Join(paragraphs, "\n\n"), true
	for _, child := range cmd.Commands() {
		asMarkdown(child)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the folder to write to")
	}
	root := cli.NewCommand()
	root.Short = "answer SQL from a PostgreSQL data directory or backup"
	asMarkdown(root)
	if err := doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "pgsift", Manual: "pgsift manual"}, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
