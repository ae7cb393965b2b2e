package io.stampede.monitor.endpoint;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.store.Count;
import io.stampede.core.store.Peers;
import io.stampede.core.store.Peers.AnswerStatus;
import io.stampede.monitor.endpoint.SurveyQuestion.Viewer;
import io.stampede.monitor.endpoint.SurveyResult.NodeAnswer;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.monitor.stats.KeyOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/**
 * Makes every report that the endpoint and the page show. It puts a {@link SurveyQuestion} to the nodes, and merges
 * their answers. A request for one node is a question to a fleet of one, and so is any request without Redis. Nodes
 * report only when they are asked.
 */
@RegisterReflectionForBinding({
    DashboardData.class,
    SurveyQuestion.class,
    SurveyResult.Summary.class,
    SurveyResult.Row.class,
    RefusedRequestException.Problem.class
})
public final class FleetReporter {

    private static final int SPARE_KEYS_ON_PAGE = 20;

    private final NodeReporter reporter;

    /** The process and port of each node that has answered, so that it can be named when it no longer does. */
    private final Cache<String, Tree> nodes =
            Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

    /** The caches that last had charts of their own. They seldom change, so the next page is asked for with them. */
    private volatile List<String> busiest = List.of();

    public FleetReporter(NodeReporter reporter) {
        this.reporter = reporter;
    }

    Tree overview(ReportScope scope, SecurityContext user) {
        Viewer viewer = reporter.visibility().viewerOf(user);
        SurveyResult survey = ask(scope, viewer, SurveyQuestion.of(SurveyQuestion.OVERVIEW, List.of(), "", "", 0));
        return survey.withCoverage(survey.merged().tree("overview"));
    }

    Tree cache(ReportScope scope, String name, String key, KeyOrder order, int limit, SecurityContext user) {
        Viewer viewer = reporter.visibility().viewerOf(user);
        KeyFormatter.requireAllowed(key, viewer.seesKeys());
        int most = scope.keysOfEachNode(limit);
        SurveyResult survey =
                ask(scope, viewer, SurveyQuestion.of(SurveyQuestion.CACHE, List.of(name), key, order.field(), most));
        for (Tree answer : survey.answers()) {
            if (answer.has(NodeReporter.REFUSED)) {
                throw RefusedRequestException.badRequest(answer.text(NodeReporter.REFUSED));
            }
        }
        return survey.merged().tree("overview").trees("caches").stream()
                .findFirst()
                // One node has ranked its keys already, by figures that were not yet rounded.
                .map(cache -> scope == ReportScope.NODE ? cache : withKeysRanked(cache, order, limit))
                .map(survey::withCoverage)
                .orElseThrow(() -> RefusedRequestException.notFound("No node that answered has a cache of that name."));
    }

    /** What the page draws for one node, or for all if none is named or it has not answered. */
    Tree page(@Nullable String node, SecurityContext user) {
        List<String> guess = busiest;
        SurveyResult survey = askForPage(guess, user);
        Tree merged = survey.merged();
        List<String> found = DemandPanel.busiest(merged.trees("peaks"));
        if (!found.equals(guess)) {
            busiest = found;
            survey = askForPage(found, user);
            merged = survey.merged();
        }
        Tree page = survey.members().stream()
                .filter(member -> member.hasAnswered() && member.id().equals(node))
                .findFirst()
                .map(member -> member.answer().with("picked", member.id()))
                .orElse(merged.with("panels", DemandPanel.sorted(merged.trees("panels"))));
        return survey.withCoverage(
                SurveyResult.withCaches(page, cache -> withKeysRanked(cache, KeyOrder.RATE, DashboardData.HOT_KEYS)));
    }

    private SurveyResult askForPage(List<String> withOwnPanel, SecurityContext user) {
        Viewer viewer = reporter.visibility().viewerOf(user);
        int most = DashboardData.HOT_KEYS + SPARE_KEYS_ON_PAGE;
        return ask(ReportScope.FLEET, viewer, SurveyQuestion.of(SurveyQuestion.PAGE, withOwnPanel, "", "", most));
    }

    /** Evicts the key with this fingerprint. If this node does not hold it, the nodes that do are asked to evict it. */
    void evict(String cache, String fingerprint) {
        reporter.keys().useFleetSecret();
        if (reporter.evict(cache, fingerprint)) {
            return;
        }
        SurveyQuestion question = SurveyQuestion.of(SurveyQuestion.EVICT, List.of(cache), fingerprint, "", 0);
        SurveyResult survey = ask(ReportScope.FLEET, Viewer.NOBODY, question);
        if (survey.answers().stream().anyMatch(answer -> answer.flag(NodeReporter.EVICTED))) {
            return;
        }
        if (!survey.reached()
                || survey.members().stream().anyMatch(member -> member.status() == AnswerStatus.NO_ANSWER)) {
            throw RefusedRequestException.unavailable("This node holds no key with that fingerprint, and "
                    + (survey.reached()
                            ? "not all other nodes have answered."
                            : "cannot ask others while Redis is out.")
                    + " Try again.");
        }
        throw RefusedRequestException.notFound("No node holds a key with that fingerprint.");
    }

    private static Tree withKeysRanked(Tree cache, KeyOrder order, int limit) {
        int sign = order == KeyOrder.EXPIRES_IN ? 1 : -1;
        return cache.with(
                "keys",
                cache.trees("keys").stream()
                        .sorted(Comparator.<Tree, Boolean>comparing(key -> !key.has(order.field()))
                                .thenComparingDouble(key -> sign * key.number(order.field()))
                                .thenComparingDouble(key -> -key.number("hits")))
                        .limit(limit)
                        .toList());
    }

    /**
     * Keys show only if every node would show them to the user. If one would not, all are asked again for fingerprints,
     * since a key that one node names and another does not could neither be merged nor stay hidden.
     */
    private SurveyResult ask(ReportScope scope, Viewer viewer, SurveyQuestion question) {
        if (scope == ReportScope.FLEET || mayNameKeys(question)) {
            reporter.keys().useFleetSecret();
        }
        String secret = reporter.keys().secretId();
        SurveyResult survey = survey(scope, question.by(viewer, secret));
        if (survey.answers().stream().noneMatch(answer -> answer.flag(NodeReporter.HIDES_KEYS))) {
            return survey;
        }
        KeyFormatter.requireAllowed(question.key(), false);
        return survey(scope, question.by(Viewer.NOBODY, secret));
    }

    /** An overview's only keys are the examples of changed values. Until there are some, it needs no secret from Redis. */
    private boolean mayNameKeys(SurveyQuestion question) {
        return !question.kind().equals(SurveyQuestion.OVERVIEW)
                || reporter.caches().all().stream()
                        .anyMatch(cache -> cache.counts().get(Count.REFRESH_CHANGED) > 0);
    }

    private SurveyResult survey(ReportScope scope, SurveyQuestion question) {
        Peers peers = scope == ReportScope.FLEET ? reporter.peers() : null;
        Peers.PeerReplies answers = peers == null
                ? new Peers.PeerReplies(reporter.caches().time().now(), 1, true, List.of())
                : peers.ask(encode(question)).join();
        Overview.Node self = reporter.node();
        List<NodeAnswer> members = new ArrayList<>(answers.peers().stream()
                .map(this::member)
                .filter(member -> member.hasAnswered() || !member.id().equals(self.id()))
                .toList());
        if (members.stream().noneMatch(member -> member.id().equals(self.id()))) {
            members.add(new NodeAnswer(self.id(), Tree.of(self), AnswerStatus.ANSWERED, 0, reporter.answer(question)));
        }
        members.sort(
                Comparator.<NodeAnswer, Boolean>comparing(member -> !member.id().equals(self.id()))
                        .thenComparing(NodeAnswer::id));
        return new SurveyResult(
                scope,
                members,
                answers.expected(),
                answers.reached(),
                reporter.caches().time().now() - answers.askedAt());
    }

    private static byte[] encode(SurveyQuestion question) {
        return TreeCodec.encode(Tree.of(question))
                .orElseThrow(() -> RefusedRequestException.badRequest("The request is too long."));
    }

    private NodeAnswer member(Peers.Peer peer) {
        AnswerStatus status = peer.status();
        Tree answer = Tree.EMPTY;
        if (status == AnswerStatus.ANSWERED) {
            Optional<Tree> decoded = TreeCodec.decode(peer.answer());
            answer = decoded.orElse(Tree.EMPTY);
            status = decoded.isEmpty() || answer.has(NodeReporter.PROBLEM) ? AnswerStatus.UNREADABLE : status;
        }
        Tree node = answer.tree("overview").tree("node");
        if (node.has("process")) {
            nodes.put(peer.name(), node);
        }
        return new NodeAnswer(
                peer.name(),
                Objects.requireNonNullElse(nodes.getIfPresent(peer.name()), Tree.EMPTY),
                status,
                peer.silence().toSeconds(),
                answer);
    }
}
