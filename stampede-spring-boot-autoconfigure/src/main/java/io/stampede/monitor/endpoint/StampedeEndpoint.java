package io.stampede.monitor.endpoint;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.NamedCache;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.KeyOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;

/** Shows the caches of this node or of the fleet, and evicts from them. */
@WebEndpoint(id = StampedeEndpoint.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Spring Boot 3.5 takes a parameter as optional only with Spring's @Nullable
public class StampedeEndpoint {

    static final String ID = "stampede";

    private static final int DEFAULT_LIMIT = 20;

    private final NodeReporter reporter;
    private final FleetReporter fleet;

    public StampedeEndpoint(NodeReporter reporter, FleetReporter fleet) {
        this.reporter = reporter;
        this.fleet = fleet;
    }

    @ReadOperation
    public WebEndpointResponse<Object> overview(SecurityContext user, @Nullable String scope) {
        try {
            return ok(fleet.overview(ReportScope.parse(scope), user));
        } catch (RefusedRequestException refused) {
            return refused.response();
        }
    }

    @ReadOperation
    public WebEndpointResponse<Object> cache(
            SecurityContext user,
            @Selector String name,
            @Nullable String key,
            @Nullable String sort,
            @Nullable String limit,
            @Nullable String scope) {
        try {
            String wanted = key == null ? "" : key;
            KeyOrder order = sort == null || sort.isEmpty() ? KeyOrder.HITS : order(sort);
            ReportScope asked = ReportScope.parse(scope);
            // Another node may have a cache that this one lacks.
            String cache = asked == ReportScope.NODE ? find(name).name() : name;
            return ok(fleet.cache(asked, cache, wanted, order, limit(limit, asked.largestLimit()), user));
        } catch (RefusedRequestException refused) {
            return refused.response();
        }
    }

    /**
     * An empty parameter is refused here, so that a script's unset variable cannot empty the cache. The actuator merges
     * the path's variable with the query, so if it were called {@code name}, {@link DeleteRequestValidator} could
     * not see {@code ?name=ann}.
     */
    @DeleteOperation
    public WebEndpointResponse<Object> evict(
            @Selector String cacheToEvict, @Nullable String key, @Nullable String tag) {
        try {
            NamedCache cache = find(cacheToEvict);
            if (tag != null && tag.isBlank()) {
                throw RefusedRequestException.badRequest("The tag is empty.");
            }
            List<CacheWrite> writes = new ArrayList<>();
            if (key != null && Fingerprints.isFingerprint(key.strip())) {
                fleet.evict(cache.name(), key.strip());
            } else if (key != null) {
                writes.add(CacheWrite.evict(cache, null, reporter.keys().parse(cache, key)));
            }
            if (tag != null) {
                writes.addAll(CacheWrite.evictTags(null, List.of(tag)));
            }
            if (key == null && tag == null) {
                writes.add(CacheWrite.clear(cache, null));
            }
            reporter.caches().writes().apply(writes).join();
            return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT);
        } catch (RefusedRequestException refused) {
            return refused.response();
        }
    }

    private static WebEndpointResponse<Object> ok(Tree report) {
        return new WebEndpointResponse<>(OperationResponseBody.of(report.fields()));
    }

    private NamedCache find(String name) {
        NamedCache cache = reporter.caches().find(name);
        if (cache == null) {
            throw RefusedRequestException.notFound("No cache has that name.");
        }
        return cache;
    }

    private static KeyOrder order(String text) {
        return KeyOrder.named(text)
                .orElseThrow(() -> RefusedRequestException.badRequest("sort must be one of "
                        + Arrays.stream(KeyOrder.values()).map(KeyOrder::field).toList() + "."));
    }

    private static int limit(@Nullable String text, int largest) {
        if (text == null || text.isEmpty()) {
            return DEFAULT_LIMIT;
        }
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) > largest) {
            throw RefusedRequestException.badRequest("limit must be a whole number from 0 to " + largest + ".");
        }
        return Integer.parseInt(text);
    }
}
