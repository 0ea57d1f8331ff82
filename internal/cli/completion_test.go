package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestCompletion(t *testing.T) {
	for _, shell := range newCompletionCommand().ValidArgs {
		wantParts(t, run(t, "completion", shell).stdout, shell+" completion", cobra.ShellCompRequestCmd)
	}
	if o := run(t, "completion", "csh"); o.status != statusUsage {
		t.Errorf("an unknown shell gave %+v", o)
	}
	for typed, want := range map[string]string{
		"query --format":        fmt.Sprintf("table\ncsv\njsonl\ncopy\nparquet\narrow\nxlsx\n:%d\n", cobra.ShellCompDirectiveNoFileComp),
		"serve --rows":          fmt.Sprintf("live\ndeleted\nall\n:%d\n", cobra.ShellCompDirectiveNoFileComp),
		"history --wal-archive": fmt.Sprintf(":%d\n", cobra.ShellCompDirectiveFilterDirs),
		"ls -D":                 fmt.Sprintf(":%d\n", cobra.ShellCompDirectiveDefault),
		"query -c":              fmt.Sprintf(":%d\n", cobra.ShellCompDirectiveNoFileComp),
	} {
		if got := run(t, append(strings.Fields(cobra.ShellCompRequestCmd+" "+typed), "")...).stdout; got != want {
			t.Errorf("after %q: %q, want %q", typed, got, want)
		}
	}
}

func TestHelpHasExamplesAndChoices(t *testing.T) {
	for _, cmd := range NewCommand().Commands() {
		wantParts(t, cmd.Example, cmd.CommandPath())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			for _, choice := range flagChoices(cmd.Name(), flag.Name) {
				wantParts(t, flag.Usage, choice)
				must(t, flag.Value.Set(choice))
			}
		})
	}
}
