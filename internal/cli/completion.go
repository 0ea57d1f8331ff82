package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/job/undo"
)

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion {bash | zsh | fish}",
		Short: "Print the script that completes commands and flags in a shell",
		Long: `Print the script that completes commands and flags in a shell.

Bash needs its bash-completion package.`,
		Example: `  source <(pgsift completion bash)
  pgsift completion zsh > "${fpath[1]}/_pgsift"
  pgsift completion fish > ~/.config/fish/completions/pgsift.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return reported(cmd.Root().GenBashCompletionV2(os.Stdout, true))
			case "zsh":
				return reported(cmd.Root().GenZshCompletion(os.Stdout))
			}
			return reported(cmd.Root().GenFishCompletion(os.Stdout, true))
		},

		DisableFlagsInUseLine: true,
	}
}

// flagChoices returns the values of a flag that takes only a few.
func flagChoices(command, flag string) []string {
	switch {
	case flag == "rows" && command != "diff":
		return []string{"live", "deleted", "all"}
	case flag == "protocol":
		return []string{"prepared", "simple"}
	case flag == "format" && command == "export":
		return asStrings(export.Formats)
	case flag == "format" && command == "changes":
		return asStrings(changeFormats)
	case flag == "format" && command == "diff":
		return asStrings(diffFormats)
	case flag == "on-conflict":
		return asStrings(undo.Policies)
	case flag == "format":
		return asStrings(output.Formats)
	}
	return nil
}

func asStrings[T ~string](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

// offerCompletions tells the shell what may follow each flag. Left alone, it would offer files everywhere.
func offerCompletions(cmd *cobra.Command) {
	if cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		directive := cobra.ShellCompDirectiveNoFileComp
		switch placeholder, _ := pflag.UnquoteUsage(flag); {
		case placeholder == "FILE" || flag.Name == "pgdata": // A backup may be a tar file.
			directive = cobra.ShellCompDirectiveDefault
		case placeholder == "DIR":
			directive = cobra.ShellCompDirectiveFilterDirs
		}
		// It fails only for a flag that is missing, or that has completions of its own.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(flagChoices(cmd.Name(), flag.Name), directive))
	})
}
