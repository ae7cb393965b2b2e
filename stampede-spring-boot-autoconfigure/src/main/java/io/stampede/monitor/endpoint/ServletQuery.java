package io.stampede.monitor.endpoint;

import org.springframework.beans.BeanWrapperImpl;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The query of the current servlet request as it was sent. It is read by reflection, since the web is optional. */
final class ServletQuery {

    private static final String HOLDER = "org.springframework.web.context.request.RequestContextHolder";

    private ServletQuery() {}

    /** The number of its parameters, or 0 if this thread serves no servlet request. */
    static int countParameters() {
        ClassLoader loader = ServletQuery.class.getClassLoader();
        if (!ClassUtils.isPresent(HOLDER, loader)) {
            return 0;
        }
        try {
            Object attributes = ClassUtils.forName(HOLDER, loader)
                    .getMethod("getRequestAttributes")
                    .invoke(null);
            Object query =
                    attributes == null ? null : new BeanWrapperImpl(attributes).getPropertyValue("request.queryString");
            return query instanceof String text ? StringUtils.tokenizeToStringArray(text, "&").length : 0;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("The request's query cannot be read.", e);
        }
    }
}
