package io.stampede.autoconfigure;

import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Binds {@link StampedeProperties} with Spring Boot's binder, and adds three rules to it. A blank value means the
 * default. A placeholder must have a value. A mistake is reported with the property, its value and the fix.
 */
final class PropertyBinder implements BindHandler {

    private final ConfigurableEnvironment environment;
    private final WrittenProperties written;

    PropertyBinder(ConfigurableEnvironment environment) {
        this.environment = environment;
        written = new WrittenProperties(environment);
    }

    StampedeProperties bind() {
        StampedeProperties rest = bindUnnamed();
        return new StampedeProperties(
                rest.enabled(),
                rest.order(),
                rest.answerExceptions(),
                rest.defaults(),
                bindNamed("stampede.caches", CacheProperties.class),
                bindNamed("stampede.upstreams", StampedeProperties.UpstreamProperties.class),
                rest.local(),
                rest.redis());
    }

    /** Leaves out the named caches and upstreams, which take most of the time. */
    StampedeProperties bindUnnamed() {
        return with(
                written.unnamed(),
                binder -> binder.bindOrCreate("stampede", Bindable.of(StampedeProperties.class), this));
    }

    private <T> Map<String, T> bindNamed(String section, Class<T> type) {
        Map<String, T> bound = new LinkedHashMap<>();
        written.named(section).forEach((name, sources) -> {
            ConfigurationPropertyName prefix = ConfigurationPropertyName.adapt(section + "[" + name + "]", '.');
            with(sources, binder -> binder.bind(prefix, Bindable.of(type), this))
                    .ifBound(value -> bound.put(name, value));
        });
        return bound;
    }

    private <T> T with(List<ConfigurationPropertySource> sources, Function<Binder, T> binding) {
        try {
            return binding.apply(new Binder(sources, this::resolve));
        } catch (BindException e) {
            throw e.getCause() instanceof SetupException cause ? cause : explain(e);
        }
    }

    /**
     * Skips a property whose value is blank, which leaves it at its default. Only the first source that has the property
     * is looked at, because a placeholder in an overridden value may be meant for another environment.
     */
    @Override
    public <T> @Nullable Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        for (ConfigurationPropertySource source : context.getSources()) {
            ConfigurationProperty property = source.getConfigurationProperty(name);
            if (property != null) {
                return resolved(property).value().isEmpty() ? null : target;
            }
        }
        return target;
    }

    private @Nullable Object resolve(@Nullable Object value) {
        return value instanceof CharSequence text
                ? environment.resolveRequiredPlaceholders(text.toString()).strip()
                : value;
    }

    private SettingValue resolved(ConfigurationProperty property) {
        String name = property.getName().toString();
        try {
            return new SettingValue(name, String.valueOf(resolve(property.getValue())));
        } catch (IllegalArgumentException e) {
            throw new SettingValue(name, property.getValue().toString())
                    .refused("has a placeholder with no value", "Set that property.");
        }
    }

    private RuntimeException explain(BindException failure) {
        ConfigurationProperty property = failure.getProperty();
        if (property == null) {
            return failure;
        }
        Class<?> type = failure.getTarget().getBoxedType().toClass();
        return resolved(property).refused("is not of its type", "Use " + choices(type) + ".");
    }

    private static String choices(Class<?> type) {
        if (type.isEnum()) {
            return "one of " + Arrays.toString(type.getEnumConstants());
        }
        return type == Boolean.class ? "true or false" : type == Double.class ? "a number" : "a whole number";
    }
}
