package cli

import (
	_ "embed"

	"github.com/spf13/cobra"
)

//go:embed guide.md
var guide string

func (a *app) guideCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "guide",
		Short:   "Print the set-up steps, each with its check, for you or your agent",
		Example: "  earshot guide",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.report(map[string]string{"guide": guide}, func() { a.say("%s", guide) })
		},
	}
}
