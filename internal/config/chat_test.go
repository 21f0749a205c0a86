package config_test

import (
	"testing"

	"earshot/internal/config"
)

func TestTheChatsHostMustBeAHost(t *testing.T) {
	schema := config.Schema{Hosts: config.Hosts{"pi": {}, "codex": {}}}
	if read, err := config.Parse([]byte("[chat]\nhost = ' Codex '"), schema, nil); err != nil || read.Chat.Host != "codex" {
		t.Errorf("got %+v, %v", read, err)
	}
	_, err := config.Parse([]byte("[chat]\n\nhost = 'codx'"), schema, nil)
	if want := "config.toml line 3: host must be empty or one of codex, pi"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
