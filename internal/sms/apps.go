package sms

import "strings"

// App is how to set up one forwarding app.
type App struct {
	Name  string   `json:"name"`
	Steps []string `json:"steps"`
}

func apps(url string) []App {
	return []App{
		{"SmsForwarder (Android)", []string{
			"Under Senders (发送通道) add a Webhook with Method POST, and under Rules (转发规则) an SMS rule that uses it",
			"Webhook Server: " + url,
			// [timestamp] is taken anew at each attempt, so it is only for a version that cannot format [receive_time].
			`Params (消息模板): {"from":"[from]","body":"[org_content]","receivedAt":"[receive_time:yyyy-MM-dd HH:mm:ssZ]","timestamp":[timestamp],"device":"[device_mark]"}`,
			"Secret: leave it empty",
		}},
		{"SMS to URL Forwarder (Android)", []string{
			"Sender (number or text): *",
			"Webhook URL: " + url,
			"Leave the Advanced parameters as they are",
		}},
		{"Tasker (Android)", []string{
			"Profile: Event > Phone > Received Text. Task: Net > HTTP Request, method POST",
			"URL: " + url,
			"Headers: Content-Type:application/json",
			`Body: {"from":"%SMSRF","receivedAt":%TIMEMS,"body":"%SMSRB"}`,
		}},
		{"iOS Shortcuts", []string{
			`Automation > Message, "Message Contains" a word such as code or 码, Run Immediately`,
			"Action: Get Contents of URL, method POST, request body JSON",
			"URL: " + url,
			"Fields: body = Shortcut Input > Content, from = Shortcut Input > Sender",
		}},
	}
}

func notes(url string) []string {
	all := []string{
		"The phone must reach this computer, on the same network or through a VPN, while the computer is awake.",
		"When it cannot, SMS to URL Forwarder retries for about three hours. SmsForwarder retries only if you set Max Retries. " +
			"Tasker and iOS Shortcuts do not retry, so the message never arrives.",
	}
	if strings.Contains(url, "://127.") || strings.Contains(url, "://[::1]") {
		all = append(all, "This address works only on this computer, so the phone needs a tunnel to it: set url under [sms] to the tunnel's.")
	} else if !strings.HasPrefix(url, "https:") {
		all = append(all, "Plain HTTP can be read on the way: on a network that you do not trust, use a VPN or set tls_cert and tls_key.")
	}
	return all
}
