package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// needs refuses a command without arguments. Unlike cobra's own checks, it names what is missing.
func needs(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("give " + what)
		}
		return nil
	}
}

// oneOf takes exactly one of the command's ValidArgs.
func oneOf(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || !slices.Contains(cmd.ValidArgs, args[0]) {
		return fmt.Errorf("give one of %s", strings.Join(cmd.ValidArgs, ", "))
	}
	return nil
}
