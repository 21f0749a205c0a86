package url

import (
	"encoding/base64"
	"encoding/json"
	"mime"
	"strings"
)

// service is what Earshot must know of one of shoutrrr's services.
type service struct {
	// maxText is the most bytes that one message may have, its title included.
	maxText int
	// countsEscapes means that the limit is on the text as JSON, where one "<" takes six bytes.
	countsEscapes bool
	// defaults are shoutrrr's options, in lower case, that differ from its own unless the address sets them.
	defaults map[string]string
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
	case "pushover":
		return service{maxText: 1024, title: asIs}, true
	case "join":
		return service{maxText: 1000, title: asIs}, true
	case "bark": // Apple takes 4 KiB for the whole push.
		return service{maxText: 2500, title: asIs, countsEscapes: true}, true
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
	case "discord": // By default each line is a box of its own, and every ten are a message. A title makes the text one box.
		return service{maxText: 2000, title: asIs, inert: withoutMentions, defaults: map[string]string{"splitlines": "no"}}, true
	case "notifiarr":
		return service{maxText: 2000, inert: withoutMentions}, true
	case "googlechat", "hangouts", "lark", "rocketchat":
		return service{maxText: 4000, inert: withoutMentions}, true
	case "matrix":
		return service{maxText: 10000, inert: withoutMentions, logsIn: true}, true
	case "mattermost", "teams", "zulip":
		return service{maxText: 10000, inert: withoutMentions}, true
	case "slack":
		// The text goes as attachments, so the title is all that a phone's notification has to show.
		escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
		return service{maxText: 4000, title: escape, inert: escape}, true
	}
	return service{}, false
}

// size is how much of maxText a text uses.
func (s service) size(text string) int {
	if !s.countsEscapes {
		return len(text)
	}
	quoted, _ := json.Marshal(text) // A string always encodes.
	return len(quoted)
}

// withoutMentions breaks, with a space of no width, whatever would ring a whole room.
func withoutMentions(s string) string {
	var pairs []string
	for _, mention := range []string{"@everyone", "@here", "@channel", "@all", "@room", "@**", "<@", "<at ", "<at>", "<users/"} {
		pairs = append(pairs, mention, mention[:1]+"\u200b"+mention[1:])
	}
	return strings.NewReplacer(pairs...).Replace(s)
}
