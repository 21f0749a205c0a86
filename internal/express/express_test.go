package express_test

import (
	"strings"
	"testing"

	"earshot/internal/channel/ntfy/ntfytest"
	"earshot/internal/testkit"
)

func TestHookAndSendEndBeforeTheHeavyLibrariesStart(t *testing.T) {
	server := ntfytest.New(t)
	e := testkit.New(t, server.Config())
	e.Env = append(e.Env, "GODEBUG=inittrace=1")
	const heavy, stop = "init github.com/yuin/goldmark", `{"hook_event_name":"Stop","session_id":"1","last_assistant_message":"hooked"}`
	if started := e.Try("", "status").Err; !strings.Contains(started, heavy) {
		t.Fatalf("an ordinary command starts only:\n%s", started)
	}
	for _, args := range [][]string{{"hook", "claude"}, {"send", "--title", "T", "sent"}} {
		if result := e.Try(stop, args...); result.Code != 0 || strings.Contains(result.Err, heavy) {
			t.Errorf("%v: exit %d after:\n%s", args, result.Code, result.Err)
		}
	}
	server.Wait("hooked")
	server.Wait("T\nsent")
}

func TestASendThatHasSomethingToSayIsStoredOnce(t *testing.T) {
	e := testkit.New(t, "")
	if result := e.Try("", "send", "early"); result.Code != 0 || !strings.Contains(result.Err, "no channel is set up") || len(e.Log()) != 1 {
		t.Errorf("got %+v and %+v", result, e.Log())
	}
}
