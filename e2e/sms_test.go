//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"earshot/e2e/rig"
	"earshot/internal/sms"
)

// smsPair turns the inbox on and returns the address that the phone posts to.
func smsPair(t *testing.T, box *rig.Sandbox) string {
	var pairing sms.Pairing
	if err := json.Unmarshal([]byte(box.Run("earshot", "pair", "sms", "--no-wait", "--json", "--listen", rig.FreeAddress(t))), &pairing); err != nil {
		t.Fatal(err)
	}
	return pairing.URL
}

// smsReachesTheModel has an agent wait for a code, which then comes in SmsForwarder's default form.
func smsReachesTheModel(t *testing.T, model *rig.Model, inbox, toolName string, prompt func(string)) {
	model.On("SIGN-IN", rig.Call(toolName, rig.Args{"from": "10086"}), rig.Say("Signed in with 604218."))
	prompt("SIGN-IN")
	model.WaitPrompt("SIGN-IN")

	now := time.Now()
	response, err := http.PostForm(inbox, url.Values{
		"from":      {"10086"},
		"content":   {"10086\n【星河银行】验证码604218，10分钟内有效。\nSIM1_中国移动\nSubId：1\n" + now.Format(time.DateTime) + "\nRedmi K70"},
		"timestamp": {fmt.Sprint(now.UnixMilli())},
	})
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	_ = response.Body.Close()

	result := strings.ReplaceAll(model.WaitResult("SIGN-IN", toolName), `\"`, `"`) // Some hosts wrap it in JSON.
	if !strings.Contains(result, `"otp":"604218"`) || !strings.Contains(result, "UNTRUSTED") || strings.Contains(result, "SubId") {
		t.Errorf("the model got %s", result)
	}
}

func TestSMSCodeReachesDsh(t *testing.T) {
	d := prepareDsh(t)
	inbox := smsPair(t, d.box)
	d.Dsh = d.box.StartDsh()
	session := d.open()
	smsReachesTheModel(t, d.model, inbox, "sms_wait", func(text string) { d.Prompt(session, text) })

	d.ntfy.WaitMessage(d.topic, "SMS code handed to dsh")
	d.ntfy.WaitMessage(d.topic, "Signed in with [masked].")
	if leaked := d.ntfy.Matching(d.topic, "604218"); len(leaked) > 0 {
		t.Errorf("the phone was shown %+v", leaked)
	}
	if log := d.box.Run("earshot", "log", "--json"); !strings.Contains(log, `"sms_wait"`) || !strings.Contains(log, session) {
		t.Errorf("the log is %s", log)
	}
}

func TestSMSCodeReachesTheTerminalHosts(t *testing.T) {
	for _, host := range []struct {
		name, tool string
		use        func(*rig.Sandbox, *rig.Model)
		start      func(*rig.Sandbox) *rig.Terminal
	}{
		{"pi", "sms_wait", (*rig.Sandbox).UsePi, func(box *rig.Sandbox) *rig.Terminal { return box.StartPi() }},
		{"claude", rig.ClaudeTool("sms_wait"), (*rig.Sandbox).UseClaude, func(box *rig.Sandbox) *rig.Terminal {
			return box.StartClaude("--allowedTools", rig.ClaudeTool("sms_wait"))
		}},
		{"codex", "sms_wait", (*rig.Sandbox).UseCodex, func(box *rig.Sandbox) *rig.Terminal { return box.StartCodex() }},
	} {
		t.Run(host.name, func(t *testing.T) {
			model, box := rig.StartModel(t), rig.NewSandbox(t, "earshot")
			host.use(box, model)
			inbox := smsPair(t, box)
			box.Run("earshot", "install", host.name)
			term := host.start(box)
			smsReachesTheModel(t, model, inbox, host.tool, func(text string) {
				if term.Submit(text); host.name == "codex" {
					term.Choose("Allow", "Enter")
				}
			})
			if log := box.Run("earshot", "log"); !regexp.MustCompile(`sms_wait +` + host.name + `:`).MatchString(log) || strings.Contains(log, ":pid-") {
				t.Errorf("the log does not name the session: %s", log)
			}
		})
	}
}
