// Package link is the local socket between the daemon and its clients: JSON lines, each a call or
// the reply to one, in both directions. The stream only ever gains fields and types.
package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"earshot/internal/version"
)

// MaxLine is the longest message, in bytes.
const MaxLine = 16 << 20

// writeTimeout keeps a peer that has stopped reading from holding anyone up for long.
const writeTimeout = 10 * time.Second

// ErrClosed means that the connection ended, so the call may or may not have been carried out.
var ErrClosed = errors.New("the connection to Earshot was lost")

// Error is a refusal by the other side.
type Error struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Is matches errors by their code, so that a sentinel *Error survives the trip.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code != "" && other.Code == e.Code
}

func refusal(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return &Error{coded.Code, err.Error()}
	}
	return &Error{Message: err.Error()}
}

type message struct {
	ID    uint64          `json:"id,omitempty"`
	Type  string          `json:"type,omitempty"` // Empty in a reply.
	Hello *hello          `json:"hello,omitempty"`
	Body  json.RawMessage `json:"body,omitempty"`
	Error *Error          `json:"error,omitempty"`
}

// hello rides on a client's first call.
type hello struct {
	Build version.Build `json:"build"`
	Proof string        `json:"proof,omitempty"`
}

// cancelType asks the other side to give up the call with the same id.
const cancelType = "cancel"

// Conn is one connection, from either end.
type Conn struct {
	socket net.Conn
	mux    *Mux
	ctx    context.Context
	cancel context.CancelFunc
	// greet handles the peer's hello, and proven is its verdict. Both belong to the read loop.
	greet  func(hello) (proven bool, err error)
	proven bool

	writing sync.Mutex
	hello   *hello

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan message
	serving map[uint64]context.CancelFunc
}

func newConn(ctx context.Context, socket net.Conn, mux *Mux) *Conn {
	c := &Conn{socket: socket, mux: mux, waiting: map[uint64]chan message{}, serving: map[uint64]context.CancelFunc{}}
	c.ctx, c.cancel = context.WithCancel(ctx)
	context.AfterFunc(c.ctx, func() { _ = socket.Close() })
	return c
}

// Context ends when the connection does.
func (c *Conn) Context() context.Context { return c.ctx }

// Close ends the connection and cancels the calls that it serves.
func (c *Conn) Close() { c.cancel() }

// Invoke implements Caller.
func (c *Conn) Invoke(ctx context.Context, method string, body json.RawMessage) (json.RawMessage, error) {
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = reply
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()

	if err := c.write(ctx, message{ID: id, Type: method, Body: body}); err != nil {
		return nil, err
	}
	select {
	case m := <-reply:
		return m.result()
	case <-ctx.Done():
		brief, done := context.WithTimeout(c.ctx, 50*time.Millisecond)
		defer done()
		_ = c.write(brief, message{ID: id, Type: cancelType})
		return nil, ctx.Err()
	case <-c.ctx.Done():
		if len(reply) > 0 {
			return (<-reply).result()
		}
		return nil, ErrClosed
	}
}

func (m message) result() (json.RawMessage, error) {
	if m.Error != nil {
		return nil, m.Error
	}
	return m.Body, nil
}

var errTooLong = &Error{"too-long", fmt.Sprintf("the message is over the limit of %d MiB", MaxLine>>20)}

func (c *Conn) write(ctx context.Context, m message) error {
	if len(m.Body) > MaxLine-1024 {
		return errTooLong
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	m.Hello, c.hello = c.hello, nil
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(writeTimeout)
	if own, ok := ctx.Deadline(); ok && own.Before(deadline) {
		deadline = own
	}
	_ = c.socket.SetWriteDeadline(deadline)
	if _, err := c.socket.Write(append(line, '\n')); err != nil {
		c.Close() // Half a line may have gone out.
		return ErrClosed
	}
	return nil
}

// Lines splits a stream into lines of at most MaxLine bytes.
func Lines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxLine)
	return lines
}

// maxCalls bounds the calls that one connection may have in progress.
const maxCalls = 1024

// read serves the connection until it ends, then waits for its calls.
func (c *Conn) read() {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer c.Close()
	lines := Lines(c.socket)
	for lines.Scan() {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			c.reply(0, nil, &Error{"bad-line", "the line is not a JSON message: " + err.Error()})
			continue
		}
		if m.Hello != nil && c.greet != nil {
			var err error
			if c.proven, err = c.greet(*m.Hello); err != nil {
				c.reply(m.ID, nil, err)
				return
			}
		}
		if err := c.dispatch(m, &calls); err != nil {
			c.reply(m.ID, nil, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		c.reply(0, nil, errTooLong)
	}
}

func (c *Conn) dispatch(m message, calls *sync.WaitGroup) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	cancel, inProgress := c.serving[m.ID]
	switch {
	case m.Type == "" && m.ID == 0 && m.Error == nil:
		return &Error{"bad-line", "the message has no type"}
	case m.Type == "":
		if reply, ok := c.waiting[m.ID]; ok {
			delete(c.waiting, m.ID)
			reply <- m
		}
	case m.Type == cancelType:
		if inProgress {
			cancel()
		}
	case inProgress || len(c.serving) >= maxCalls:
		return &Error{"busy", fmt.Sprintf("a connection takes %d calls at once, each with its own id", maxCalls)}
	default:
		ctx, cancel := context.WithCancel(c.ctx)
		c.serving[m.ID] = cancel
		peer := Peer{Conn: c, Proven: c.proven}
		calls.Go(func() {
			defer cancel()
			body, err := c.mux.serve(ctx, peer, m.Type, m.Body)
			c.mu.Lock()
			delete(c.serving, m.ID)
			c.mu.Unlock()
			c.reply(m.ID, body, err)
		})
	}
	return nil
}

func (c *Conn) reply(id uint64, body json.RawMessage, err error) {
	if c.ctx.Err() != nil {
		return // A call cut short by shutdown must look lost, not refused.
	}
	m := message{ID: id, Body: body}
	if err != nil {
		m.Error = refusal(err)
	}
	if err := c.write(c.ctx, m); errors.Is(err, errTooLong) {
		c.reply(id, nil, err)
	}
}
