package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	partitionsEachMember = 2
	// No member is to be dropped for being slow.
	timeoutMillis = int32(patience / time.Millisecond)
)

// A member sends the group's requests itself, on a connection of its own. A consumer would wait out its
// heartbeat interval at each step, which would hide the broker's part.
type member struct {
	client *kgo.Client
	group  string // The topic's name too.
	id     string
	epoch  int32
	held   []int32
	// Under KIP-848, what it was last assigned, until it has confirmed that.
	unconfirmed []kmsg.ConsumerGroupHeartbeatRequestTopic
}

func (m *member) broker() kmsg.Requestor { return m.client.SeedBrokers()[0] }

func withMembers(p plan, work func([]*member) (any, error)) (any, error) {
	if p.clients < 2 {
		return nil, errors.New("a rebalance needs at least two members")
	}
	members := make([]*member, p.clients)
	for index := range members {
		client, err := kgo.NewClient(p.broker)
		if err != nil {
			return nil, err
		}
		defer client.Close()
		members[index] = &member{client: client, group: p.topic}
	}
	return work(members)
}

// shared says whether all the members are in one epoch, and between them hold each partition once.
func shared(p plan, members []*member) bool {
	var all []int32
	for _, each := range members {
		if each.epoch != members[0].epoch || len(each.held) == 0 {
			return false
		}
		all = append(all, each.held...)
	}
	slices.Sort(all)
	return len(all) == p.clients*partitionsEachMember && len(slices.Compact(all)) == len(all)
}

// measureRebalances repeats `rebalance`, which returns the members that it leaves in the group. Its work is
// members, so a cost that grows in step with the group gives the same rate at any size. The first is not timed.
func measureRebalances(p plan, rebalance func() ([]*member, error)) (any, error) {
	var epoch int32
	checked := func() (int, error) {
		members, err := rebalance()
		if err != nil {
			return 0, err
		}
		if !shared(p, members) || members[0].epoch <= epoch {
			return 0, errors.New("a rebalance did not give out each partition once, in a new epoch")
		}
		epoch = members[0].epoch
		return len(members), nil
	}
	if _, err := checked(); err != nil {
		return nil, err
	}
	return measure(p, "members", func() (done int, err error) {
		for deadline := time.Now().Add(p.duration); err == nil && time.Now().Before(deadline); {
			var count int
			count, err = checked()
			done += count
		}
		return done, err
	})
}

// join has new metadata each time, so whichever member comes first starts a rebalance.
func (m *member) join(ctx context.Context) (*kmsg.JoinGroupResponse, error) {
	metadata := kmsg.ConsumerMemberMetadata{Topics: []string{m.group}, UserData: []byte(strconv.Itoa(int(m.epoch)))}
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.MemberID, request.ProtocolType = m.group, m.id, "consumer"
	request.SessionTimeoutMillis, request.RebalanceTimeoutMillis = timeoutMillis, timeoutMillis
	request.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: metadata.AppendTo(nil)}}
	reply, err := request.RequestWith(ctx, m.broker())
	if err != nil {
		return nil, err
	}
	m.id, m.epoch = reply.MemberID, reply.Generation
	return reply, kerr.ErrorForCode(reply.ErrorCode)
}

func (m *member) getID(ctx context.Context) error {
	if _, err := m.join(ctx); !errors.Is(err, kerr.MemberIDRequired) {
		return errors.Join(errors.New("a newcomer was given no member id"), err)
	}
	return nil
}

func (m *member) joinAndSync(ctx context.Context) error {
	joined, err := m.join(ctx)
	if err != nil {
		return fmt.Errorf("joining: %w", err)
	}
	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.MemberID, request.Generation = m.group, m.id, m.epoch
	request.ProtocolType, request.Protocol = joined.ProtocolType, joined.Protocol
	for index, each := range joined.Members { // Only the leader is told of any.
		share := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: m.group}}}
		for place := range partitionsEachMember {
			share.Topics[0].Partitions = append(share.Topics[0].Partitions, int32(index*partitionsEachMember+place))
		}
		request.GroupAssignment = append(request.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: each.MemberID, MemberAssignment: share.AppendTo(nil)})
	}
	reply, err := request.RequestWith(ctx, m.broker())
	if err != nil {
		return err
	}
	var share kmsg.ConsumerMemberAssignment
	if err := errors.Join(kerr.ErrorForCode(reply.ErrorCode), share.ReadFrom(reply.MemberAssignment)); err != nil {
		return fmt.Errorf("syncing: %w", err)
	}
	m.held = nil
	for _, topic := range share.Topics {
		m.held = append(m.held, topic.Partitions...)
	}
	return nil
}

// classicRebalances has every member join and sync, again and again.
func classicRebalances(ctx context.Context, p plan) (any, error) {
	return withMembers(p, func(members []*member) (any, error) {
		// An empty group may not wait for a second member, but one with a leader waits for all that have ids.
		if err := together(members, func(each *member) error { return each.getID(ctx) }); err != nil {
			return nil, err
		}
		if err := members[0].joinAndSync(ctx); err != nil {
			return nil, err
		}
		return measureRebalances(p, func() ([]*member, error) {
			return members, together(members, func(each *member) error { return each.joinAndSync(ctx) })
		})
	})
}

// beat joins in epoch 0, and leaves in epoch -1.
func (m *member) beat(ctx context.Context) error {
	request := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	request.Group, request.MemberID, request.MemberEpoch, request.Topics = m.group, m.id, m.epoch, m.unconfirmed
	if m.epoch == 0 {
		request.RebalanceTimeoutMillis, request.SubscribedTopicNames = timeoutMillis, []string{m.group}
		request.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	reply, err := request.RequestWith(ctx, m.broker())
	if err != nil {
		return err
	}
	m.epoch, m.unconfirmed = reply.MemberEpoch, nil
	if reply.Assignment != nil {
		m.held, m.unconfirmed = nil, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		for _, topic := range reply.Assignment.Topics {
			m.held = append(m.held, topic.Partitions...)
			m.unconfirmed = append(m.unconfirmed,
				kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: topic.TopicID, Partitions: topic.Partitions})
		}
	}
	return kerr.ErrorForCode(reply.ErrorCode)
}

// beatUntilShared has all the members send a heartbeat, as often as it takes.
func beatUntilShared(ctx context.Context, p plan, members []*member) error {
	for !shared(p, members) {
		if err := together(members, func(each *member) error { return each.beat(ctx) }); err != nil {
			return fmt.Errorf("sending a heartbeat: %w", err)
		}
	}
	return nil
}

// consumerRebalances has one member of a KIP-848 group come and go.
func consumerRebalances(ctx context.Context, p plan) (any, error) {
	return withMembers(p, func(members []*member) (any, error) {
		for index, each := range members {
			each.id = fmt.Sprintf("member-%d", index)
		}
		return measureRebalances(p, func() ([]*member, error) {
			visitor, present := members[0], members
			if visitor.epoch > 0 {
				visitor.epoch, present = -1, members[1:]
				if err := visitor.beat(ctx); err != nil {
					return nil, fmt.Errorf("leaving: %w", err)
				}
				visitor.epoch, visitor.held = 0, nil
			}
			return present, beatUntilShared(ctx, p, present)
		})
	})
}
