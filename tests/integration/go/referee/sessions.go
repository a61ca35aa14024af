package main

import (
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A follower reads through a fetch session.
type follower struct {
	*library
	version   int16
	id, epoch int32
}

func tellSessions(p *play) {
	l := &library{play: p, topics: []topic{p.createTopic("a", 3), p.createTopic("b", 2)}}
	f := &follower{library: l, version: p.version(kmsg.Fetch, 10, math.MaxInt16)}
	p.wander(80, f.fetch, f.fetch, f.fetch, f.fetch, f.fetch, l.writePlainly, l.writePlainly, l.writePlainly,
		l.deleteRecords)
	p.deleteTopic(l.topics[1])
	p.wander(6, f.fetch)
}

// tellMovedSession goes on with a session over another connection.
func tellMovedSession(p *play) {
	t := p.createTopic("a", 1)
	request := fetchRequest([]fetchedTopic{
		{Topic: t.name, TopicID: t.id, Partitions: []fetchedPartition{fetchFrom(0, 0)}},
	})
	request.SessionEpoch = 0
	opened := p.callFrom(7, request).(*kmsg.FetchResponse)
	p.main.close()
	request.SessionID, request.SessionEpoch = opened.SessionID, 1
	p.callAt(request.Version, request)
}

func (f *follower) fetch() {
	request := fetchRequest(nil)
	request.SessionID = mostly(f.play, f.id, f.id, f.id, 0, 12345)
	request.SessionEpoch = mostly(f.play, f.epoch, f.epoch+1, 0, -1)
	if request.SessionEpoch <= 0 || f.oneIn(2) {
		request.Topics = each(f.choose(f.topics...), func(s selection) fetchedTopic {
			partitions := each(s.indexes, func(index int32) fetchedPartition {
				return fetchFrom(index, f.anyPosition(place{s.topic, index}))
			})
			return fetchedTopic{Topic: s.name, TopicID: s.id, Partitions: partitions}
		})
	}
	if f.oneIn(3) && (request.Topics == nil || request.SessionEpoch <= 0) {
		request.ForgottenTopics = each(f.choose(f.topics...), func(s selection) kmsg.FetchRequestForgottenTopic {
			return kmsg.FetchRequestForgottenTopic{Topic: s.name, TopicID: s.id, Partitions: s.indexes}
		})
	}
	version := f.version
	if f.oneIn(30) { // A session keeps to names, or to ids.
		version = pick[int16](f.play, 12, 13)
	}
	if request.SessionEpoch > 0 {
		f.occasion = "incremental"
	}
	reply := f.callAt(version, request).(*kmsg.FetchResponse)
	switch {
	case reply.ErrorCode == 0 && reply.SessionID != 0:
		f.id, f.epoch = reply.SessionID, request.SessionEpoch+1
	case request.SessionID == f.id && f.oneIn(2):
		f.epoch = 0
	}
}

// anyPosition is mostly the log's end, where a session has nothing to say.
func (f *follower) anyPosition(at place) int64 {
	reply := f.listOffset(at, latest)
	if len(reply.Topics) == 0 || f.oneIn(4) {
		return f.anyOffset()
	}
	return max(0, reply.Topics[0].Partitions[0].Offset)
}
