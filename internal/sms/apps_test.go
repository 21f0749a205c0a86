package sms

import (
	"strings"
	"testing"
)

func TestThePrintedTemplatesAreRead(t *testing.T) {
	filledIn := strings.NewReplacer("[from]", "+1202", "%SMSRF", "+1202", "[timestamp]", "1787180000000", "%TIMEMS", "1787180000000",
		"[org_content]", `say \"hi\"\nnow`, "%SMSRB", "say \"hi\"\nnow", "[device_mark]", "")
	templates := 0
	for _, app := range apps("") {
		for _, step := range app.Steps {
			if start := strings.Index(step, "{"); start >= 0 {
				templates++
				f := newFixture(t, "")
				f.request("POST", "/?token="+token, filledIn.Replace(step[start:]))
				if got := f.find(Query{}); len(got) != 1 || got[0] != (Message{ID: 1, From: "+1202", Body: "say \"hi\"\nnow", ReceivedAt: 1787180000000}) {
					t.Errorf("%s: stored %+v", app.Name, got)
				}
			}
		}
	}
	if templates == 0 {
		t.Error("no app has a template")
	}
}
