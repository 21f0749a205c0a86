package sms

// App is how to set up one forwarding app.
type App struct {
	Name  string   `json:"name"`
	Steps []string `json:"steps"`
}

func apps(url string) []App {
	return []App{
		{"SmsForwarder (Android)", []string{
			"Add a sender of type Webhook, method POST, and a rule that sends SMS to it",
			"Webhook server: " + url,
			`Web params: {"from":"[from]","body":"[org_content]","receivedAt":[timestamp],"device":"[device_mark]"}`,
			"Secret: leave it empty",
		}},
		{"SMS to URL Forwarder (Android)", []string{
			"Sender: *",
			"Webhook URL: " + url,
			"Leave the JSON template and the headers as they are",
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

func notes(onlyLoopback, secure bool) []string {
	all := []string{
		"The phone must reach this computer, on the same network or through a VPN, while the computer is awake.",
		"When it cannot, SMS to URL Forwarder retries for about three hours. SmsForwarder retries only if you turn that on. " +
			"Tasker and iOS Shortcuts do not retry, so the message never arrives.",
	}
	if onlyLoopback {
		all = append(all, "This address works only on this computer, so the phone needs a tunnel to it.")
	} else if !secure {
		all = append(all, "Plain HTTP can be read on the way: on a network that you do not trust, use a VPN or set tls_cert and tls_key.")
	}
	return all
}
