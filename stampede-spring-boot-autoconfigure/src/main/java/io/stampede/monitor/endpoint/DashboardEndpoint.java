package io.stampede.monitor.endpoint;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.core.io.ClassPathResource;
import org.springframework.lang.Nullable;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;

/**
 * Serves the live page. The page fetches its scripts, styles and data from its own address with {@code ?part=}. So it
 * works under any path, port or proxy, and one security rule covers all of it.
 */
@WebEndpoint(id = "stampededashboard", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Spring Boot 3.5 takes a parameter as optional only with Spring's @Nullable
public class DashboardEndpoint {

    private static final String PAGE = "dashboard.html";
    private static final Set<String> FILES = Set.of(
            PAGE,
            "dashboard.css",
            "dashboard.js",
            "charts.js",
            "fleet.js",
            "other-caches.js",
            "uplot/uPlot.min.css",
            "uplot/uPlot.iife.min.js");

    private final FleetReporter fleet;

    public DashboardEndpoint(FleetReporter fleet) {
        this.fleet = fleet;
    }

    @ReadOperation(produces = {"text/html", "text/css", "text/javascript", "application/json"})
    public WebEndpointResponse<Object> page(SecurityContext user, @Nullable String part, @Nullable String node)
            throws IOException {
        if ("data".equals(part)) {
            return new WebEndpointResponse<>(
                    OperationResponseBody.of(fleet.page(node, user).fields()), MimeTypeUtils.APPLICATION_JSON);
        }
        String file = part == null ? PAGE : part;
        if (!FILES.contains(file)) {
            return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
        }
        String subtype = file.endsWith(".js") ? "javascript" : file.endsWith(".css") ? "css" : "html";
        return new WebEndpointResponse<>(
                new ClassPathResource(file, DashboardEndpoint.class).getContentAsByteArray(),
                new MimeType("text", subtype, StandardCharsets.UTF_8));
    }
}
