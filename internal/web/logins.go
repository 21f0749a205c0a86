package web

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

// right is what a login may do.
type right int

const (
	nothing right = iota
	looking       // No more than any program that can read the home.
	changing
)

const (
	codeLife  = 5 * time.Minute
	loginLife = 12 * time.Hour
)

type hash = [sha256.Size]byte

type grant struct {
	right right
	until time.Time
	// isCode marks a one-time code, which is good for nothing but a login.
	isCode bool
	// exposed marks a code that was in a browser's command line, where other programs can see it.
	exposed bool
	spentOn *hash
}

// logins holds hashes only, and only in memory: a restart logs every browser out.
type logins struct {
	mu     sync.Mutex
	grants map[hash]grant
}

func hashOf(secret string) hash { return sha256.Sum256([]byte(secret)) }

func (l *logins) add(g grant) string {
	if l.grants == nil {
		l.grants = map[hash]grant{}
	}
	maps.DeleteFunc(l.grants, func(_ hash, old grant) bool { return time.Now().After(old.until) })
	secret := rand.Text()
	l.grants[hashOf(secret)] = g
	return secret
}

func (l *logins) newCode(r right, exposed bool) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.add(grant{right: r, until: time.Now().Add(codeLife), isCode: true, exposed: exposed})
}

// redeem swaps a code for a login, once. If an exposed code comes twice, either user may be a thief,
// so the first one's login ends too.
func (l *logins) redeem(code string) (token string, r right) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g := l.grants[hashOf(code)]
	if !g.isCode || time.Now().After(g.until) {
		return "", nothing
	} else if g.spentOn != nil {
		if g.exposed {
			delete(l.grants, *g.spentOn)
		}
		return "", nothing
	}
	token = l.add(grant{right: g.right, until: time.Now().Add(loginLife)})
	g.spentOn = new(hashOf(token))
	l.grants[hashOf(code)] = g
	return token, g.right
}

func (l *logins) rightOf(token string) right {
	l.mu.Lock()
	defer l.mu.Unlock()
	if g := l.grants[hashOf(token)]; !g.isCode && time.Now().Before(g.until) {
		return g.right
	}
	return nothing
}
