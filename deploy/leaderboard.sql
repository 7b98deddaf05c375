-- One line for each agent and suite, over the platform's `results` table. Counts are summed, so shards add up.
-- Agents are ranked by the worst case, in which an unscored attempt counts as wrong.
SELECT
    id,
    suite AS "Suite",
    round(100 * sum(correct) / nullif(sum(attempts - unscored), 0), 1) AS "Accuracy (%)",
    round(100 * sum(correct) / nullif(sum(attempts), 0), 1) AS "Worst case (%)",
    sum(correct) AS "Correct",
    sum(attempts) AS "Attempts",
    sum(unscored) AS "Unscored"
FROM (
    SELECT
        json_extract_string(to_json(submission.participants), '$."' || entry.result.participant || '"') AS id,
        entry.result.suite AS suite,
        entry.result.correct AS correct,
        entry.result.attempts AS attempts,
        entry.result.unscored AS unscored
    FROM results AS submission, unnest(submission.results) AS entry(result)
)
GROUP BY id, suite
ORDER BY suite, "Worst case (%)" DESC NULLS LAST, id;
