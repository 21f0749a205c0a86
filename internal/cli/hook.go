package cli

import (
	"os"

	"github.com/spf13/cobra"

	"earshot/internal/home"
	"earshot/internal/host/claude"
	"earshot/internal/text"
)

// hookCommand never fails: Claude Code shows any other exit code as an error, and 2 blocks the agent.
// So it finds the home and reads its flags by itself.
func (a *app) hookCommand() *cobra.Command {
	var dir string
	hook := claude.Hook{Getenv: os.Getenv, Language: func() text.Lang { return a.settings().Get().Language }}
	cmd := &cobra.Command{
		Use: "hook claude", Short: "Handle one hook event of Claude Code, given as JSON on standard input",
		Example:            `  echo '{"hook_event_name": "Stop", "session_id": "1", "last_assistant_message": "Fixed."}' | earshot hook claude`,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		PersistentPreRun:   func(*cobra.Command, []string) {},
		Run: func(cmd *cobra.Command, args []string) {
			defer func() { _ = recover() }() // A panic exits 2.
			var err error
			if dir == "" {
				a.home, err = home.Find()
			} else {
				// Only the plugin names the home, and it leaves no shell between Claude Code and the hook.
				a.home, hook.Parent = home.Dir(dir), os.Getppid()
			}
			if len(args) == 0 || args[0] != "claude" {
				a.warn("only Claude Code has a hook: earshot hook claude")
			} else if err == nil {
				hook.Home = a.home
				hook.Run(cmd.Context(), a.in, a.out)
			}
		},
	}
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil })
	cmd.Flags().StringVar(&dir, "home", "", "Earshot's home, in place of EARSHOT_HOME")
	cmd.Flags().StringSliceVar(&hook.Allow, "allow", nil, "Earshot's tools that need no permission")
	return cmd
}
