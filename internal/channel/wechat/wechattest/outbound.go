package wechattest

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Sent is a message from the bot.
type Sent struct {
	ID       string // empty if it never reached the phone
	ClientID string
	To       string
	At       time.Time
	Text     string
	Kind     string // "text", "image", "video" or "file"
	Name     string // of a file
	Data     []byte // the plaintext of an image, video or file
}

// Sent returns what the phones have received, oldest first.
func (s *Server) Sent() []Sent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

// Refused returns what was refused with -2 or dropped in silence.
func (s *Server) Refused() []Sent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refused)
}

// Await returns the first message whose text or file name contains want. It
// fails the test if none arrives within two minutes.
func (s *Server) Await(want string) Sent {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	var found int
	if !s.await(nil, 2*time.Minute, func() bool {
		found = slices.IndexFunc(s.sent, func(m Sent) bool { return strings.Contains(m.Text+m.Name, want) })
		return found >= 0
	}) {
		var got strings.Builder
		for _, m := range s.sent {
			got.WriteString("\n--- " + m.Kind + ": " + m.Text + m.Name)
		}
		s.t.Fatalf("fake WeChat: no message has %q; %d were refused, and the phone got:%s", want, len(s.refused), &got)
	}
	return s.sent[found]
}

// DropSilently makes the gateway answer sends with success but no id, and
// deliver nothing, as it does for a restricted account.
func (s *Server) DropSilently(on bool) { s.change(func() { s.silent = on }) }

// Typing reports whether a user sees the typing sign.
func (s *Server) Typing(user string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.typing[user]
}

func (s *Server) receive(body []byte) object {
	var request struct {
		Msg struct {
			From     *string    `json:"from_user_id"`
			To       string     `json:"to_user_id"`
			ClientID string     `json:"client_id"`
			Type     int        `json:"message_type"`
			State    int        `json:"message_state"`
			Token    string     `json:"context_token"`
			Items    []sentItem `json:"item_list"`
		} `json:"msg"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return s.violation("sendmessage: %v; the documented type", err)
	}
	msg := request.Msg
	if msg.From == nil || *msg.From != "" || msg.To == "" || msg.ClientID == "" || msg.Type != 2 || msg.State != 2 || len(msg.Items) != 1 {
		return s.violation("sendmessage: an empty sender, a recipient, a client id, type 2, state 2 and one item")
	}
	m := Sent{ClientID: msg.ClientID, To: msg.To, At: time.Now()}
	if problem := s.render(msg.Items[0], &m); problem != "" {
		return s.violation("sendmessage: %s", problem)
	}
	if i := slices.IndexFunc(s.sent, func(old Sent) bool { return old.ClientID == m.ClientID }); i >= 0 {
		return object{"message_id": json.Number(s.sent[i].ID)}
	}
	g := s.grants[msg.Token]
	if g == nil || g.chat != m.To || g.spent >= Allowance || s.now().Sub(g.at) >= Window || utf8.RuneCountInString(m.Text) > MaxText {
		s.refused = append(s.refused, m)
		return object{"ret": -2, "errmsg": "prepare failed"}
	}
	g.spent++
	if s.silent {
		s.refused = append(s.refused, m)
		return object{}
	}
	m.ID = strconv.FormatUint(s.next(), 10)
	s.sent = append(s.sent, m)
	s.wake()
	return object{"message_id": json.Number(m.ID)}
}

func (s *Server) newTicket(body []byte) object {
	var request struct {
		User string `json:"ilink_user_id"`
	}
	if json.Unmarshal(body, &request) != nil || request.User == "" {
		return s.violation("getconfig: ilink_user_id")
	}
	for _, g := range s.grants {
		if g.chat == request.User {
			ticket := s.secret("ticket")
			s.tickets[ticket] = request.User
			return object{"ret": 0, "typing_ticket": ticket}
		}
	}
	return object{"ret": -4}
}

func (s *Server) setTyping(body []byte) object {
	var request struct {
		User   string `json:"ilink_user_id"`
		Ticket string `json:"typing_ticket"`
		Status int    `json:"status"`
	}
	if json.Unmarshal(body, &request) != nil || request.User == "" || s.tickets[request.Ticket] != request.User ||
		request.Status != 1 && request.Status != 2 {
		return s.violation("sendtyping: the user's ticket and status 1 or 2")
	}
	s.typing[request.User] = request.Status == 1
	return object{}
}
