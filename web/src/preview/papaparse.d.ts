// Its published types would bring Node's globals into the whole app.
declare module "papaparse" {
  const Papa: {
    parse(text: string, options: { delimiter?: string; skipEmptyLines: boolean }): { data: string[][] };
  };
  export default Papa;
}
