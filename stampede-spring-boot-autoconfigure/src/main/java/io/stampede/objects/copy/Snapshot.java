package io.stampede.objects.copy;

import org.jspecify.annotations.Nullable;

/**
 * A value as it was when it was cached.
 *
 * @param content the value itself if every caller may share it, or else a {@link CopyOnRead} that makes copies of it
 * @param refusal why no second caller can be given the value, as when it holds a stream. It is null if they can, and
 *     otherwise the content is null.
 */
public record Snapshot(@Nullable Object content, @Nullable String refusal) {}
