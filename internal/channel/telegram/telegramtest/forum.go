package telegramtest

// InTopic is the same person in a topic of their chat, which it opens.
func (p Phone) InTopic(topic int64) Phone {
	p.topic = topic
	p.server.change(func() {
		c := p.server.chats[p.chat]
		if c.topics == nil {
			c.topics = map[int64]bool{}
		}
		c.topics[topic] = true
	})
	return p
}

// DeleteTopic removes the topic that the phone is in.
func (p Phone) DeleteTopic() {
	p.server.change(func() { delete(p.server.chats[p.chat].topics, p.topic) })
}

func inTopic(topic int64) object {
	if topic == 0 {
		return nil
	}
	return object{"message_thread_id": topic, "is_topic_message": true}
}
