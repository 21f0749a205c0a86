package url

import (
	"encoding/base64"
	"mime"
	"strings"
)

// service is what Earshot must know of one of shoutrrr's services.
type service struct {
	// maxText is the most bytes that one message may have, its title included.
	maxText int
	// title encodes a title for a service that shows one. Without it, the title is the first line.
	title func(string) string
	// inert keeps text from acting as the service's markup.
	inert func(string) string
	// logsIn means that connecting uses the network, so the client is kept. The others get a new one
	// for each message, as some carry the last message's title over.
	logsIn bool
}

// serviceFor reports false for a scheme that delivers nowhere.
func serviceFor(scheme string) (service, bool) {
	asIs := func(s string) string { return s }
	switch scheme {
	case "pushover", "join":
		return service{maxText: 1024, title: asIs}, true
	case "bark": // Apple takes 4 KiB for the whole push.
		return service{maxText: 2500, title: asIs}, true
	case "pushbullet":
		return service{maxText: 4000, title: asIs}, true
	case "gotify":
		return service{maxText: 64000, title: asIs}, true
	case "ntfy": // The title is a header, which the server decodes.
		return service{maxText: 4000, title: func(s string) string { return "=?UTF-8?B?" + base64.StdEncoding.EncodeToString([]byte(s)) + "?=" }}, true
	case "smtp":
		return service{maxText: 64000, title: func(s string) string {
			return strings.ReplaceAll(mime.BEncoding.Encode("UTF-8", s), "?= =?", "?=\r\n =?")
		}}, true
	case "pagerduty":
		return service{maxText: 1024}, true
	case "signal", "wecom", "ifttt":
		return service{maxText: 2000}, true
	case "opsgenie":
		return service{maxText: 15000}, true
	case "generic":
		return service{maxText: 64000}, true
	case "discord", "notifiarr":
		return service{maxText: 2000, inert: withoutMentions}, true
	case "googlechat", "hangouts", "lark", "rocketchat":
		return service{maxText: 4000, inert: withoutMentions}, true
	case "matrix":
		return service{maxText: 10000, inert: withoutMentions, logsIn: true}, true
	case "mattermost", "teams", "zulip":
		return service{maxText: 10000, inert: withoutMentions}, true
	case "slack":
		return service{maxText: 4000, inert: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace}, true
	}
	return service{}, false
}

// withoutMentions breaks, with a space of no width, whatever would ring a whole room.
func withoutMentions(s string) string {
	var pairs []string
	for _, mention := range []string{"@everyone", "@here", "@channel", "@all", "@room", "@**", "<@", "<at ", "<at>", "<users/"} {
		pairs = append(pairs, mention, mention[:1]+"\u200b"+mention[1:])
	}
	return strings.NewReplacer(pairs...).Replace(s)
}
