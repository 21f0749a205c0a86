package cli

import (
	"github.com/spf13/cobra"

	"earshot/internal/express"
)

// hookCommand exits 0 whatever it is given.
func (a *app) hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "hook claude", Short: "Handle one hook event of Claude Code, given as JSON on standard input",
		Example:            `  echo '{"hook_event_name": "Stop", "session_id": "1", "last_assistant_message": "Fixed."}' | earshot hook claude`,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		PersistentPreRun:   func(*cobra.Command, []string) {},
	}
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil })
	run := express.Hook(cmd.Flags())
	cmd.Run = func(_ *cobra.Command, args []string) {
		if len(args) > 0 && args[0] == "claude" {
			run()
		} else {
			a.warn("only Claude Code has a hook: earshot hook claude")
		}
	}
	return cmd
}
