package main

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A claim is who a request says that it comes from.
type claim struct {
	group      string
	member     string
	instance   *string
	generation int32 // Or the member's epoch.
}

func outsider(group string) claim { return claim{group: group, generation: -1} }

// bend returns the claim, or now and then one with a single thing wrong.
func (p *play) bend(c claim) claim {
	if p.oneIn(4) {
		pick(p,
			func() { c.generation++ },
			func() { c.generation-- },
			func() { c.generation = -1 },
			func() { c.member = "no.body" },
			func() { c.member = "" },
			func() { c.instance = new("no.instance") },
			func() { c.instance = nil },
			func() { c.group = p.name + "missing" },
			func() { c = outsider(c.group) },
		)()
	}
	return c
}

// A ledger is groups, and the topics for which they keep offsets.
type ledger struct {
	*play
	groups []string
	topics []topic
}

func tellOffsets(p *play) {
	l := ledger{p, []string{p.name + "g", p.name + "h"}, []topic{p.createTopic("a", 3), p.createTopic("b", 1)}}
	commit := func() { l.commit(p.bend(outsider(pick(p, l.groups...)))) }
	steps := []func(){
		commit, commit, commit, l.fetchOffsets, l.fetchOffsets, l.deleteOffsets, l.inspect, l.deleteGroups,
	}
	p.wander(60, steps...)
	p.deleteTopic(l.topics[1])
	p.wander(10, steps...)
	l.topics[1] = p.createTopic("b", 1)
	p.wander(10, steps...)
}

func (l ledger) anyGroup() string {
	return mostly(l.play, pick(l.play, l.groups...), l.name+"missing", l.name+"missing", "")
}

// anyMetadata is too long only beside an offset that can be stored. A commit that stores nothing still makes its
// group, which Kafka shows only after some later write.
func (p *play) anyMetadata(s selection, index int32) *string {
	if index == 1 && slices.Contains(s.indexes, 0) && p.oneIn(8) {
		return new(strings.Repeat("m", 4097))
	}
	return mostly(p, new("note"), nil, new(""), new(strings.Repeat("m", 4096)))
}

func (l ledger) commit(by claim) {
	type committed = kmsg.OffsetCommitRequestTopicPartition
	topics := each(l.choose(l.topics...), func(s selection) kmsg.OffsetCommitRequestTopic {
		partitions := each(s.indexes, func(index int32) committed {
			return committed{
				Partition: index, Offset: l.anyOffset(), LeaderEpoch: l.anyLeaderEpoch(),
				Metadata: l.anyMetadata(s, index),
			}
		})
		return kmsg.OffsetCommitRequestTopic{Topic: s.name, TopicID: s.id, Partitions: partitions}
	})
	l.call(&kmsg.OffsetCommitRequest{
		Group: by.group, Generation: by.generation, MemberID: by.member, InstanceID: by.instance,
		RetentionTimeMillis: -1, Topics: topics,
	})
}

func (l ledger) fetchOffsets() {
	l.fetchOffsetsAs(some(l.play, 2, func() claim { return outsider(l.anyGroup()) })...)
}

func (l ledger) fetchOffsetsAs(claims ...claim) {
	var chosen []selection
	request := &kmsg.OffsetFetchRequest{Group: claims[0].group, RequireStable: l.oneIn(2)}
	version := l.version(kmsg.OffsetFetch, 0, 99)
	if version == 1 || !l.oneIn(3) {
		chosen = l.choose(l.topics...)
	}
	var topics []kmsg.OffsetFetchRequestGroupTopic
	for _, s := range chosen {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: s.name, Partitions: s.indexes})
		topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: s.name, TopicID: s.id, Partitions: s.indexes})
	}
	for _, c := range claims {
		group := kmsg.OffsetFetchRequestGroup{Group: c.group, MemberEpoch: c.generation, Topics: topics}
		if c.member != "" {
			group.MemberID = &c.member
		}
		request.Groups = append(request.Groups, group)
	}
	l.callAt(version, request)
}

func (l ledger) deleteOffsets() {
	type doomed = kmsg.OffsetDeleteRequestTopicPartition
	topics := each(l.choose(l.topics...), func(s selection) kmsg.OffsetDeleteRequestTopic {
		partitions := each(s.indexes, func(index int32) doomed { return doomed{Partition: index} })
		return kmsg.OffsetDeleteRequestTopic{Topic: s.name, Partitions: partitions}
	})
	l.call(&kmsg.OffsetDeleteRequest{Group: l.anyGroup(), Topics: topics})
}

func (l ledger) deleteGroups() {
	l.call(&kmsg.DeleteGroupsRequest{Groups: some(l.play, 2, l.anyGroup)})
}

func (l ledger) inspect() {
	groups, operations := some(l.play, 2, l.anyGroup), l.oneIn(2)
	states := subset(l.play, "Empty", "stable", "PreparingRebalance", "CompletingRebalance", "Reconciling", "Lost")
	l.call(pick[kmsg.Request](l.play,
		&kmsg.DescribeGroupsRequest{Groups: groups, IncludeAuthorizedOperations: operations},
		&kmsg.ConsumerGroupDescribeRequest{Groups: groups, IncludeAuthorizedOperations: operations},
		&kmsg.ListGroupsRequest{
			StatesFilter: pick(l.play, nil, states), TypesFilter: subset(l.play, "classic", "Consumer", "other"),
		},
	))
}
