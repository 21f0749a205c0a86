package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryHelpHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || cmd.Short == "" {
			t.Errorf("%s has the example %q", cmd.CommandPath(), cmd.Example)
		}
		for _, member := range cmd.Commands() {
			check(member)
		}
	}
	check(Tree())
}
