package io.stampede.spring.call;

import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Finds the HTTP status that an exception stands for. This class needs spring-web, and can do without WebFlux. */
final class HttpStatuses {

    private static final boolean WEBFLUX = ClassUtils.isPresent(
            "org.springframework.web.reactive.function.client.WebClientResponseException",
            HttpStatuses.class.getClassLoader());

    private HttpStatuses() {}

    static @Nullable Integer of(Throwable thrown) {
        if (thrown instanceof ErrorResponse response) {
            return response.getStatusCode().value();
        }
        if (thrown instanceof RestClientResponseException response) {
            return response.getStatusCode().value();
        }
        if (WEBFLUX && thrown instanceof WebClientResponseException response) {
            return response.getStatusCode().value();
        }
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(thrown.getClass(), ResponseStatus.class);
        return declared == null ? null : declared.code().value();
    }
}
