package forwarder

import (
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

const secret, address = "example-secret", "https://inbox.example/sms"

var checkTime = time.UnixMilli(1787180000000)

func TestSignatures(t *testing.T) {
	// The first two are the apps' own results for this secret and time.
	const forwarderSign = "o4uMCvlTKCnEGaYJfjO%2FlARKo6b5RckMow1VCMFZ0XY%3D"
	const gatewaySign = "981c16d55716786d30640c697f0bff57d46db88e60b4f78270d93a52859ad3ad"
	jwt := func(claims string) http.Header {
		encode := base64.RawURLEncoding.EncodeToString
		signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(claims))
		return http.Header{"Authorization": {"Bearer " + signed + "." + encode(sign(secret, signed))}}
	}
	form := http.Header{"Content-Type": {formType}}
	for _, c := range []struct {
		name    string
		header  http.Header
		body    string
		expires bool
		cause   string // empty when it is good
	}{
		{"SmsForwarder form", form, "timestamp=1787180000000&sign=" + url.QueryEscape(forwarderSign), true, ""},
		{"SmsForwarder JSON", nil, `{"timestamp":1787180000000,"sign":"` + forwarderSign + `"}`, true, ""},
		{"SmsForwarder, other time", form, "timestamp=1787180000001&sign=" + forwarderSign, false, "wrong"},
		{"SMS Gateway", http.Header{"X-Signature": {gatewaySign}, "X-Timestamp": {"1787180000"}}, `{"a":1}`, true, ""},
		{"SMS Gateway, other body", http.Header{"X-Signature": {gatewaySign}, "X-Timestamp": {"1787180000"}}, `{"a":2}`, false, "wrong"},
		{"SMS Gateway, time moved into the body", http.Header{"X-Signature": {gatewaySign}}, `{"a":1}1787180000`, false, "wrong"},
		{"textbee", http.Header{"X-Signature": {hex.EncodeToString(sign(secret, `{"a":1}`))}}, `{"a":1}`, false, ""},
		{"httpSMS", jwt(`{"exp":1787180600,"aud":["https://inbox.example/sms/"]}`), `{}`, true, ""},
		{"httpSMS, one audience", jwt(`{"exp":1787180600,"aud":"https://inbox.example/sms?a=b"}`), `{}`, true, ""},
		{"httpSMS, for another webhook", jwt(`{"exp":1787180600,"aud":["https://other.example/sms"]}`), `{}`, false, "another address"},
		{"httpSMS, for no webhook", jwt(`{"exp":1787180600}`), `{}`, false, "another address"},
		{"httpSMS without expiry", jwt(`{}`), `{}`, false, "expiry"},
		{"an unsigned JWT", http.Header{"Authorization": {"Bearer eyJhbGciOiJub25lIn0.e30."}}, `{}`, false, "wrong"},
		{"a template field", nil, `{"token":"` + secret + `"}`, false, ""},
		{"nothing", nil, `{}`, false, "missing"},
	} {
		r := NewRequest(c.header, "", []byte(c.body))
		if err := r.Verify(secret, address, checkTime); (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.cause)
		}
		if r.Verify("another", address, checkTime) == nil || r.Verify("", address, checkTime) == nil {
			t.Errorf("%s: verified under another token", c.name)
		}
		if c.expires && r.Verify(secret, address, checkTime.Add(11*time.Minute)) == nil {
			t.Errorf("%s: verified 11 minutes later", c.name)
		}
	}
}

func TestHasToken(t *testing.T) {
	basic := func(s string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(s)) }
	for _, c := range []struct {
		query, authorization, token string
		want                        bool
	}{
		{"", "bearer  a+b", "a+b", true},
		{"", basic("phone:a+b"), "a+b", true},
		{"", basic("a+b:"), "a+b", true},
		{"token=a%2Bb", "", "a+b", true},
		{"token=a+b", "", "a+b", true},
		{"token=a", "Bearer a+bc", "a+b", false},
		{"token=", "Bearer ", "", false},
	} {
		r := httptest.NewRequest(http.MethodPost, "/?"+c.query, nil)
		r.Header.Set("Authorization", c.authorization)
		if got := HasToken(r, c.token); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
