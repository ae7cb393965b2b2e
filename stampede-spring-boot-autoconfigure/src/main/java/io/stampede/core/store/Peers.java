package io.stampede.core.store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The nodes that share a backend, as one of them can question them. What questions and answers mean is up to the caller. */
public interface Peers {

    /** The most bytes that a question or an answer may have. */
    int MOST_BYTES = 64 * 1024;

    /** This node's name among them. */
    String name();

    /** The secret that all nodes share. If there is none yet, it becomes the given one. It fails in an outage. */
    CompletableFuture<byte[]> secret(byte[] proposed);

    /**
     * Asks every node, this one included. Whoever asks the same within a few seconds, on any node, gets the same
     * answers. If no other node can answer, nobody is asked. The future never fails.
     */
    CompletableFuture<PeerReplies> ask(byte[] question);

    /**
     * What has come of one question.
     *
     * @param askedAt when the nodes were asked, on this node's clock
     * @param expected how many nodes there are thought to be, which can be more than are known by name
     * @param reached whether the backend's server has answered
     */
    record PeerReplies(long askedAt, int expected, boolean reached, List<Peer> peers) {}

    /**
     * One node, with its answer.
     *
     * @param silence how long ago the server last heard from it
     * @param answer empty unless it has answered
     */
    @SuppressWarnings("ArrayRecordComponent") // nothing compares or changes the bytes
    record Peer(String name, AnswerStatus status, Duration silence, byte[] answer) {}

    /** Whether a node's answer is there, or why not. The endpoint shows these names, so they must not change. */
    enum AnswerStatus {
        ANSWERED,
        /** It is alive, but has not answered in time. */
        NO_ANSWER,
        /** It has stopped sending heartbeats, without having left. */
        SILENT,
        /** It has nothing that answers questions. */
        NOT_EXPOSED,
        /** It has answered, but not with a report that this node can use. */
        UNREADABLE,
        /** This node cannot reach the server, and so cannot ask it. */
        UNREACHABLE
    }
}
