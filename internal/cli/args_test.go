package cli

import (
	"strings"
	"testing"
)

func TestAWrongArgumentIsAnsweredWithWhatToGive(t *testing.T) {
	for typed, want := range map[string]string{
		"ask": "the question", "import": "the file", "mute": "such as 2h", "run": "the command", "sms search": "the text",
		"install": "dsh, pi, claude, codex", "install cursor": "dsh, pi, claude, codex", "uninstall pi dsh": "one of",
	} {
		cmd, args, err := Tree().Find(strings.Fields(typed))
		if err == nil {
			err = cmd.ValidateArgs(args)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("earshot %s: %v", typed, err)
		}
	}
}
