package io.stampede.monitor.endpoint;

import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** A request that cannot be answered. Its message says what to send instead, and never repeats a key. */
final class RefusedRequestException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    record Problem(int status, String message) implements OperationResponseBody {}

    private final int status;

    private RefusedRequestException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    static RefusedRequestException badRequest(String message) {
        return new RefusedRequestException(WebEndpointResponse.STATUS_BAD_REQUEST, message);
    }

    static RefusedRequestException notFound(String message) {
        return new RefusedRequestException(WebEndpointResponse.STATUS_NOT_FOUND, message);
    }

    static RefusedRequestException unavailable(String message) {
        return new RefusedRequestException(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE, message);
    }

    WebEndpointResponse<Object> response() {
        return new WebEndpointResponse<>(new Problem(status, String.valueOf(getMessage())), status);
    }
}
