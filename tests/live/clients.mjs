// Calls a server with OpenAI's official JavaScript client, and prints what came back as JSON.
import OpenAI from "openai";

const client = new OpenAI({ baseURL: process.argv[2], apiKey: "unused", maxRetries: 0 });
const [model, question] = process.argv.slice(3);
const messages = [{ role: "user", content: question }];

const whole = await client.chat.completions.create({ model, messages });
const streamed = await client.chat.completions.stream({ model, messages }).finalChatCompletion();
const response = await client.responses.create({ model, input: question });
const streamedResponse = await client.responses.stream({ model, input: question }).finalResponse();
const refusal = await client.embeddings.create({ model, input: question }).catch((error) => error);

console.log(
  JSON.stringify({
    texts: [
      whole.choices[0].message.content,
      streamed.choices[0].message.content,
      response.output_text,
      streamedResponse.output[0].content[0].text,
    ],
    tokens: [whole, streamed, response, streamedResponse].map((reply) => reply.usage.total_tokens),
    answer: whole.thinkroom.answer,
    refusal: [refusal.status, refusal.code],
  }),
);
