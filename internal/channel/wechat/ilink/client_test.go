package ilink

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/internal/channel/wechat/wechattest"
)

func clientOf(fake *wechattest.Server) *Client {
	return &Client{HTTP: fake.HTTP, Base: fake.URL, CDN: fake.CDN}
}

// connected returns a client whose owner has written once.
func connected(t *testing.T, fake *wechattest.Server) (*Client, Recipient) {
	c := clientOf(fake)
	c.Token = fake.Bind()
	fake.Say("hello")
	return c, Recipient{User: wechattest.Owner, ContextToken: last(t, c).ContextToken}
}

func last(t *testing.T, c *Client) Message {
	t.Helper()
	messages, _, err := c.Poll(t.Context(), Position{})
	if err != nil {
		t.Fatal(err)
	}
	return messages[len(messages)-1]
}

func TestPollKeepsItsCursorThroughEmptyAnswersAndTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := wechattest.NewInMemory(t)
		c, _ := connected(t, fake)
		_, at, _ := c.Poll(t.Context(), Position{})
		for _, from := range []Position{at, {Cursor: at.Cursor, Wait: time.Second}} {
			if messages, next, err := c.Poll(t.Context(), from); err != nil || len(messages) != 0 || next != from {
				t.Fatalf("an empty poll gave %v, %v, %v", messages, next, err)
			}
		}
		id := fake.Say("second")
		if messages, _, err := c.Poll(t.Context(), at); err != nil || len(messages) != 1 || messages[0].Identity() != id {
			t.Fatalf("got %+v, %v", messages, err)
		}
	})
}

func TestTheAllowanceAndTheWindow(t *testing.T) {
	fake := wechattest.New(t)
	c, to := connected(t, fake)
	for i := range wechattest.Allowance + 1 {
		id, err := c.Send(t.Context(), to, fmt.Sprint("id", i), Text("hi"))
		if refused := Classify(err) == Refused; refused != (i == wechattest.Allowance) || refused != (id == "") {
			t.Fatalf("send %d: %q, %v", i, id, err)
		}
	}
	if id, err := c.Send(t.Context(), to, "id0", Text("hi")); err != nil || string(id) != fake.Sent()[0].ID {
		t.Errorf("a repeat: %q, %v", id, err)
	}
	fake.Say("more")
	to.ContextToken = last(t, c).ContextToken
	if _, err := c.Send(t.Context(), to, "fresh", Text("hi")); err != nil {
		t.Errorf("after a new message: %v", err)
	}
	fake.Age(wechattest.Window)
	if _, err := c.Send(t.Context(), to, "late", Text("hi")); Classify(err) != Refused {
		t.Errorf("after a day: %v", err)
	}
}

func TestAnswersAreClassified(t *testing.T) {
	fake := wechattest.New(t)
	c, to := connected(t, fake)
	for fault, want := range map[wechattest.Fault]Class{
		{Body: `{"ret":-2}`}:                                   Refused,
		{Body: `{"ret":0,"errcode":"-2"}`}:                     Refused,
		{Body: `{"ret":-2,"errmsg":"ilink_user_id required"}`}: Invalid,
		{Body: `{"errcode":-14}`}:                              Expired,
		{Body: `{"ret":-1,"errcode":-14}`}:                     Expired,
		{Body: `{"ret":-1}`}:                                   Passing,
		{Body: `<html>Sign in to this network</html>`}:         Passing,
		{Status: 524}:                                          Passing,
	} {
		fake.Fail("sendmessage", fault)
		if _, err := c.Send(t.Context(), to, "id", Text("hi")); err == nil || Classify(err) != want {
			t.Errorf("%+v: %v is of class %d, want %d", fault, err, Classify(err), want)
		}
	}
	for _, body := range []string{"", "{}", `{"ret":0,"message_id":0}`} {
		fake.Fail("sendmessage", wechattest.Fault{Body: body})
		if id, err := c.Send(t.Context(), to, "id", Text("hi")); id != "" || err != nil {
			t.Errorf("%q: %q, %v; want an unconfirmed success", body, id, err)
		}
	}
}

const (
	png = "\x89PNG\r\n\x1a\n picture"
	mp4 = "\x00\x00\x00\x18ftypmp42 video"
)

func TestFilesGoOutAsTheirKind(t *testing.T) {
	fake := wechattest.New(t)
	c, to := connected(t, fake)
	for i, f := range []struct{ name, data, kind string }{
		{"shot.PNG", png, "image"},
		{"clip.mp4", mp4, "video"},
		{"not a picture.png", "text", "file"},
		{"empty", "", "file"},
		{"报告.pdf", strings.Repeat("x", 3*cipherBuffer), "file"},
	} {
		item, err := c.Upload(t.Context(), to.User, f.name, io.NewSectionReader(strings.NewReader(f.data), 0, int64(len(f.data))))
		if err == nil {
			_, err = c.Send(t.Context(), to, f.name, item)
		}
		if err != nil {
			t.Fatalf("%s: %v", f.name, err)
		}
		if got := fake.Sent()[i]; got.Kind != f.kind || string(got.Data) != f.data {
			t.Errorf("%s arrived as %s of %d bytes", f.name, got.Kind, len(got.Data))
		}
	}
	for fault, want := range map[wechattest.Fault]Class{{Status: 403}: Invalid, {Status: 429}: Passing, {Status: 502}: Passing, {}: Passing} {
		fake.Fail("upload", fault)
		if _, err := c.Upload(t.Context(), to.User, "a", io.NewSectionReader(strings.NewReader("a"), 0, 1)); err == nil || Classify(err) != want {
			t.Errorf("%+v: %v", fault, err)
		}
	}
}

func download(t *testing.T, c *Client, item Item, limit int64) ([]byte, error) {
	file, err := c.Download(t.Context(), item, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}

func TestDownloads(t *testing.T) {
	fake := wechattest.New(t)
	c, _ := connected(t, fake)
	data := bytes.Repeat([]byte("data"), 25)
	fake.Write(fake.File("a", data), fake.Image(data), fake.Video(data), fake.Voice("", data))
	for i, item := range last(t, c).Items {
		if got, err := download(t, c, item, 100); err != nil || !bytes.Equal(got, data) {
			t.Errorf("item %d: %q, %v", i, got, err)
		}
		if _, err := download(t, c, item, 99); !errors.Is(err, ErrTooLarge) {
			t.Errorf("item %d over the limit: %v", i, err)
		}
	}
	for name, bad := range map[string]struct {
		spoil func(*FileItem)
		want  error
	}{
		"checksum":   {func(f *FileItem) { f.MD5 = strings.Repeat("0", 32) }, ErrCorrupt},
		"length":     {func(f *FileItem) { f.Length = "7" }, ErrCorrupt},
		"wrong key":  {func(f *FileItem) { f.Media.Key = knownKeyOfHex }, ErrCorrupt},
		"no key":     {func(f *FileItem) { f.Media.Key = "" }, ErrBadKey},
		"no address": {func(f *FileItem) { f.Media.Param = "" }, ErrCorrupt},
		"not HTTPS":  {func(f *FileItem) { f.Media.URL = "ftp" + strings.TrimPrefix(fake.CDN, "http") }, ErrUnsafeAddress},
	} {
		item := last(t, c).Items[0]
		bad.spoil(item.File)
		if _, err := download(t, c, item, 1000); !errors.Is(err, bad.want) || Classify(err) != Invalid {
			t.Errorf("%s: %v", name, err)
		}
	}

	picture := last(t, c).Items[1]
	k, _ := parseKey(picture.Image.Media.Key)
	picture.Image.HexKey, picture.Image.Media.Key = k.hex(), knownKeyOfRaw
	if got, err := download(t, c, picture, 1000); err != nil || !bytes.Equal(got, data) {
		t.Errorf("a picture's own key must win: %q, %v", got, err)
	}
	picture.Image.HexKey, picture.Image.Media.Key = "", ""
	fake.Fail("download", wechattest.Fault{Body: png})
	if got, err := download(t, c, picture, 1000); err != nil || string(got) != png {
		t.Errorf("a picture with no key is plain: %q, %v", got, err)
	}
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestASlowDownloadGoesOnAndAStalledOneEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Client{CDN: "https://cdn.invalid", HTTP: &http.Client{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
			body, w := io.Pipe()
			go func() {
				for range 10 {
					time.Sleep(stallTimeout / 2)
					_, _ = w.Write([]byte("x"))
				}
				<-r.Context().Done()
				w.CloseWithError(r.Context().Err())
			}()
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})}}
		got, err := download(t, c, Item{Image: &ImageItem{Media: Media{Param: "p"}}}, 100)
		if len(got) != 10 || err == nil || Classify(err) != Passing {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
	})
}

func TestErrorsHoldNoAddress(t *testing.T) {
	c := &Client{CDN: "https://cdn.invalid", HTTP: &http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) {
		return nil, errors.New("no route")
	})}}
	_, err := download(t, c, Item{Image: &ImageItem{Media: Media{Param: "secret"}}}, 100)
	if err == nil || err.Error() != "download: no route" {
		t.Fatalf("got %v", err)
	}
}
