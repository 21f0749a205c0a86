package sms

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// readTimeout is how long a sender has for a whole request. The apps give up about as soon.
	readTimeout = 5 * time.Second
	tooSlow     = "too slow: the request did not arrive within 5 seconds"
	// maxConnections bounds the memory and the files that strangers can take.
	maxConnections = 256
)

// door is a listener that never makes a new sender wait. When it is full, it
// closes the oldest connection of the address that holds the most.
type door struct {
	net.Listener
	mu   sync.Mutex
	open []*guest // Oldest first.
}

// guest is one connection.
type guest struct {
	net.Conn
	address  netip.Addr
	timedOut atomic.Bool // Its last read did.
}

func (g *guest) Read(p []byte) (int, error) {
	n, err := g.Conn.Read(p)
	g.timedOut.Store(errors.Is(err, os.ErrDeadlineExceeded))
	return n, err
}

// CloseWrite lets net/http finish a refusal before unread input resets the connection.
func (g *guest) CloseWrite() error { return g.Conn.(*net.TCPConn).CloseWrite() }

func (d *door) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	if err != nil {
		return nil, err
	}
	g := &guest{Conn: conn, address: remoteAddress(conn.RemoteAddr().String())}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open = append(d.open, g); len(d.open) > maxConnections {
		held, most := map[netip.Addr]int{}, 0
		for _, other := range d.open {
			held[other.address]++
			most = max(most, held[other.address])
		}
		i := slices.IndexFunc(d.open, func(other *guest) bool { return held[other.address] == most })
		_ = d.open[i].Close()
		d.open = slices.Delete(d.open, i, i+1)
	}
	return g, nil
}

// onState is the server's ConnState.
func (d *door) onState(conn net.Conn, state http.ConnState) {
	inner := conn
	if secure, ok := conn.(*tls.Conn); ok {
		inner = secure.NetConn()
	}
	g := inner.(*guest)
	switch {
	case state == http.StateActive && g.timedOut.Load():
		// The headers were too slow, and net/http would hang up without a word.
		body := fmt.Sprintf(`{"ok":false,"error":%q}`, tooSlow)
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		_ = conn.Close()
	case state == http.StateClosed:
		d.mu.Lock()
		defer d.mu.Unlock()
		d.open = slices.DeleteFunc(d.open, func(other *guest) bool { return other == g })
	}
}
