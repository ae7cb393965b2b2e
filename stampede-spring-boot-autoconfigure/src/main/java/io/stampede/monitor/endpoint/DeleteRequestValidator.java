package io.stampede.monitor.endpoint;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Refuses a {@code DELETE} whose parameters would not reach {@link StampedeEndpoint} as they were sent. The actuator
 * drops one that is unknown or has no value, and what is left would ask to empty the whole cache.
 */
public final class DeleteRequestValidator implements OperationInvokerAdvisor {

    private static final String HOLDER = "org.springframework.web.context.request.RequestContextHolder";

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (type != OperationType.DELETE || !endpoint.equals(EndpointId.of(StampedeEndpoint.ID))) {
            return invoker;
        }
        Set<String> known = parameters.stream().map(OperationParameter::getName).collect(Collectors.toSet());
        return context -> {
            for (Map.Entry<String, Object> argument : context.getArguments().entrySet()) {
                if (!known.contains(argument.getKey())) {
                    return refuse("DELETE takes only the parameters key and tag.");
                }
                if (!(argument.getValue() instanceof String)) {
                    return refuse("Give " + argument.getKey() + " exactly one value.");
                }
            }
            // Tomcat 10 drops a parameter that it cannot decode. One of the arguments comes from the path.
            if (countParameters() >= context.getArguments().size()) {
                return refuse("A parameter is malformed. Write a percent sign as %25.");
            }
            return invoker.invoke(context);
        };
    }

    /**
     * The number of parameters in the query as it was sent, or 0 if this thread serves no servlet request. It is read by
     * reflection, since the web is optional.
     */
    private static int countParameters() {
        ClassLoader loader = DeleteRequestValidator.class.getClassLoader();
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

    private static Object refuse(String why) {
        return RefusedRequestException.badRequest(why + " Nothing was evicted.").response();
    }
}
